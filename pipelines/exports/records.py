"""Find the records in JSON as an API gives it: inside a wrapper, in pages, or as one event."""

from collections.abc import Iterable, Sequence
from typing import Any

from askonce.features.errors import DataError
from askonce.pipelines.exports.names import API_ERRORS, BODIES, IDS, TITLES, WRAPPERS, plain_name

Record = dict[str, Any]

_DEEPEST = 8


def find_records(values: Sequence[Any], text_names: Sequence[str] = ()) -> list[Record]:
    """`values` are a file's JSON values. A record is an object that has a text's name.

    >>> find_records([{"count": 1, "tickets": [{"subject": "Why?"}]}, {"tickets": []}])
    [{'subject': 'Why?'}]
    """
    outermost = _objects(values)
    _refuse_api_errors([value for value in values if isinstance(value, dict)], len(values) == 1)
    objects, wanted = outermost, _TextNames([*text_names, *TITLES, *BODIES])
    for _ in range(_DEEPEST):
        is_lone_wrapper = len(objects) == 1 and _wraps_a_list(objects[0], wanted)
        if not is_lone_wrapper and any(map(wanted.fit, objects)):
            is_paged = len(values) < len(objects) and (len(values) > 1 or objects is not outermost)
            return _without_repeats(objects) if is_paged else objects
        inside = [_contents(each, wanted) for each in objects]
        if all(each is None for each in inside):
            break
        objects = _objects([each for each in inside if each is not None])
    return objects


def field_of(value: Any, path: Sequence[str]) -> Any:
    """A nested field, or None. Through a list, it is the list of each member's.

    >>> field_of({"labels": [{"name": "bug"}, {"name": "ui"}]}, ["Labels", "name"])
    ['bug', 'ui']
    """
    for step, name in enumerate(path):
        if isinstance(value, list):
            return [field_of(each, path[step:]) for each in value if isinstance(each, dict)]
        if not isinstance(value, dict):
            return None
        alike = (value[key] for key in value if plain_name(str(key)) == plain_name(name))
        value = value[name] if name in value else next(alike, None)
    return value


class _TextNames:
    def __init__(self, names: Sequence[str]) -> None:
        self._plain = set(map(plain_name, names))
        self._nested = [name.split(".") for name in names if "." in name]

    def fit(self, record: Record) -> bool:
        return any(
            plain_name(key) in self._plain and not isinstance(value, list | dict)
            for key, value in record.items()
        ) or any(field_of(record, path) is not None for path in self._nested)

    def fit_inside(self, value: Any, depth: int = _DEEPEST) -> bool:
        if isinstance(value, dict) and self.fit(value):
            return True
        members = value.values() if isinstance(value, dict) else value
        is_nested = isinstance(value, list | dict) and depth > 0
        return is_nested and any(self.fit_inside(each, depth - 1) for each in members)


def _objects(values: Iterable[Any]) -> list[Record]:
    """The objects among these values, and inside their lists."""
    objects, waiting = [], list(values)[::-1]
    while waiting:
        if isinstance(value := waiting.pop(), list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            objects.append(value)
        else:
            number = len(objects) + 1
            raise DataError(f"record {number} is not a JSON object with a key for each column.")
    return objects


def _contents(wrapper: Record, wanted: _TextNames) -> Any:
    """The value that holds the records, or None."""
    names, rows = wrapper.get("columns"), wrapper.get("rows", wrapper.get("data"))
    if isinstance(names, list) and isinstance(rows, list):
        if any(not isinstance(row, list) or len(row) != len(names) for row in rows):
            raise DataError("a row of its table has not one value for each of its columns.")
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    holding = [key for key, value in wrapper.items() if wanted.fit_inside(value)]
    usual = [key for key in WRAPPERS if key in holding or wrapper.get(key) == []]
    if len(holding) > 1 and not usual:
        raise DataError(
            f"it has records under several keys ({', '.join(holding[:10]):.200}). Save the one "
            "that you want as a file of its own."
        )
    unnamed = [key for key in WRAPPERS if isinstance(wrapper.get(key), list | dict)]
    return next((wrapper[key] for key in usual or holding or unnamed), None)


def _wraps_a_list(record: Record, wanted: _TextNames) -> bool:
    """A wrapper may have a title or a message of its own, but has no id."""
    lists = (record[key] for key in WRAPPERS if isinstance(record.get(key), list))
    return not _has_id(record) and any(map(wanted.fit_inside, lists))


def _has_id(record: Record) -> bool:
    return not set(map(plain_name, record)).isdisjoint(map(plain_name, IDS))


def _refuse_api_errors(pages: list[Record], is_alone: bool) -> None:
    """A failed request leaves its error as the last page, which must not pass for an export."""
    for page in pages[-1:]:
        is_error = any(page.get(key) for key in API_ERRORS) and not _has_id(page)
        is_record = _TextNames([name for name in TITLES + BODIES if name != "message"]).fit(page)
        if is_error and not is_record:
            said = page.get("message") or next(filter(None, map(page.get, API_ERRORS)))
            place = "it is" if is_alone else "its last page is"
            raise DataError(f"{place} an error from the server, not an export: {said!s:.200}")


def _without_repeats(records: list[Record]) -> list[Record]:
    """A ticket that arrives between two requests pushes another onto the next page too."""
    first_of: dict[str, Record] = {}
    return [
        record
        for record in records
        if "id" not in record
        or (first := first_of.setdefault(str(record["id"]), record)) is record
        or first != record
    ]
