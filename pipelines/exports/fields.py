"""A row's other columns: which of them is its link or its key, and conditions on them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from askonce.features.errors import ArgumentError, argument
from askonce.features.text.strings import encodable, normalise
from askonce.pipelines.exports.names import FIELDS, PAGES_OF_API_LINKS, plain_name

Where: TypeAlias = str | Sequence[str] | Mapping[str, object] | None

_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)


class Condition(NamedTuple):
    """A column has one of some values or, if negated, none of them."""

    column: str
    values: frozenset[str]
    is_negated: bool

    def admits(self, cell: str | None) -> bool:
        """None is for a row that was stored without the column."""
        return (cell is None or self.values.isdisjoint(values_in(cell))) == self.is_negated


def conditions_of(where: Where) -> tuple[Condition, ...]:
    """Several values for one column are alternatives.

    >>> (condition,) = conditions_of(["state=open", "state=New"])
    >>> condition.admits("OPEN"), condition.admits("new"), condition.admits("closed")
    (True, True, False)
    """
    if isinstance(where, Mapping):
        where = [f"{column}={value}" for column, value in where.items()]
    values: dict[tuple[str, bool], set[str]] = {}
    for each in [where] if isinstance(where, str) else where or ():
        column, equals, value = encodable(each).partition("=")
        if not (equals and column.removesuffix("!").strip()):
            raise ArgumentError(f"{argument('where')} takes COL=VALUE or COL!=VALUE, not {each!r}.")
        key = column.removesuffix("!").strip(), column.endswith("!")
        values.setdefault(key, set()).add(_comparable(value))
    return tuple(Condition(name, frozenset(at), negated) for (name, negated), at in values.items())


def values_in(cell: str) -> set[str]:
    """The cell, and each member of a JSON list in it. An object goes by its name, as a label does.

    >>> "bug" in values_in('[{"name": "Bug", "color": "red"}]')
    True
    """
    members = []
    if cell.startswith(("[", "{")):
        try:
            members = parsed if isinstance(parsed := json.loads(cell), list) else [parsed]
        except (ValueError, RecursionError):
            members = [cell]
    named = [at.get("name", at.get("title")) if isinstance(at, dict) else at for at in members]
    return {_comparable(str(each)) for each in (cell, *named, *[""] * (cell == "[]"))}


def name_among(columns: Iterable[str], name: str) -> str | None:
    """The column of this name or, for a name of `FIELDS` such as state, the one in that role."""
    by_plain = {plain_name(column): column for column in columns}
    wanted = map(plain_name, (name, *FIELDS.get(plain_name(name), ())))
    return next((by_plain[each] for each in wanted if each in by_plain), None)


def key_in(fields: Mapping[str, str]) -> str:
    """The number or key by which people know a ticket, or nothing."""
    return _in_role(fields, "key")


def link_in(fields: Mapping[str, str]) -> str:
    """The web address of a ticket's page, or nothing.

    >>> link_in({"key": "APP-7", "self": "https://example.com/rest/api/3/issue/10007"})
    'https://example.com/browse/APP-7'
    """
    link = _in_role(fields, "link").strip()
    for of_api, of_page in PAGES_OF_API_LINKS:
        link = re.sub(of_api, of_page, link)
    return link.replace("{key}", key_in(fields)) if _WEB_LINK.fullmatch(link) else ""


def _in_role(fields: Mapping[str, str], role: str) -> str:
    return fields.get(name_among(fields, role) or "", "")


def _comparable(value: str) -> str:
    return normalise(value).casefold()
