"""What it takes to bring an export's rows into an index. Only the rows that differ cost work."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self

from askonce.features.encoders.base import Vectors
from askonce.features.errors import ArgumentError, worded
from askonce.features.text.cleaning import copy_key, first_of_each, key_hash
from askonce.features.text.strings import MAX_CHARACTERS, encodable
from askonce.logs import get_logger
from askonce.pipelines.search.index.results import Changes
from askonce.pipelines.search.index.store import Question, Store
from askonce.pipelines.search.rows import Rows, clean_texts

logger = get_logger(__name__)

# A few rows out of many say nothing of which lines are a template's.
_TEMPLATES_FROM = 0.2
_NAMED_ROWS = 3


@dataclass(frozen=True)
class Update:
    """It holds for the index at `revision`."""

    revision: str
    ids: list[str]
    """Of all the export's questions."""
    written: list[Question]
    """The new and the changed, with no numbers yet."""
    replaced: list[tuple[Question, Question]]
    removed: list[str]
    keys: list[bytes]
    new_texts: dict[bytes, str]
    templates: dict[str, int]
    columns: list[str]

    @classmethod
    def of_export(
        cls, store: Store, rows: Rows, stored_columns: Sequence[str], is_sync: bool
    ) -> Self:
        columns = dict([*rows.known_fields.values(), *map(rows.column, stored_columns)])
        places = [at for at, id in enumerate(rows.ids) if id and at not in rows.no_questions]
        texts = [encodable(rows.texts[at]) for at in places]
        ids = [encodable(rows.ids[at]) for at in places]
        ids = _free_numbers(store, texts) if rows.is_numbered else ids
        named = {encodable(name): cells for name, cells in columns.items()}
        fields = ({name: encodable(cells[at]) for name, cells in named.items()} for at in places)
        return cls.of(store, ids, texts, fields, list(named), rows.is_numbered, is_sync)

    @classmethod
    def of(
        cls,
        store: Store,
        ids: list[str],
        texts: Sequence[str],
        fields_of_rows: Iterable[Mapping[str, str]],
        columns: list[str],
        is_numbered: bool = False,
        is_sync: bool = False,
    ) -> Self:
        everyone = {each.id: each for each in store.questions()} if is_sync else {}
        look_up, written, replaced = everyone.get if is_sync else store.question, [], []
        encode = json.JSONEncoder(sort_keys=True).encode
        for id, text, fields in zip(ids, texts, map(encode, fields_of_rows), strict=True):
            if (old := look_up(id)) and (old.text, old.fields) == (text, fields):
                continue
            written.append(Question(id, text, None, fields, int(is_numbered)))
            replaced += [(old, written[-1])] if old else []

        is_most = len(written) >= _TEMPLATES_FROM * len(ids)
        cleaned, templates = clean_texts([at.text for at in written], store.templates(), is_most)
        distinct = {key_hash(key): at for key, at in first_of_each(cleaned).items()}
        return cls(
            "" if store.is_new else store.revision(),
            ids,
            written,
            replaced,
            sorted(everyone.keys() - ids),
            [key_hash(copy_key(text)) for text in cleaned],
            {key: at[:MAX_CHARACTERS] for key, at in distinct.items() if not store.number_of(key)},
            templates,
            columns,
        )

    @property
    def changes(self) -> Changes:
        changed, unchanged = len(self.replaced), len(self.ids) - len(self.written)
        return Changes(len(self.written) - changed, changed, unchanged, len(self.removed))

    def refuse_great_loss(self) -> None:
        """An export that stopped halfway, or of another project, looks like many deletions."""
        _, changed, unchanged, removed = self.changes
        lost = removed + sum(map(_is_emptied, self.replaced))
        if 2 * lost > (before := changed + unchanged + removed):
            force = worded(python="force=True", command="--force")
            raise ArgumentError(
                f"This would drop {lost:,} of the index's {before:,} rows, so nothing was changed. "
                f"If the export is whole, give {force}."
            )

    def apply(self, store: Store, vectors: Vectors) -> None:
        """`vectors` are those of `new_texts`."""
        store.add_texts(self.new_texts, vectors)
        store.add_templates(self.templates)
        for id in self.removed:
            store.remove(id)
        for question, key in zip(self.written, self.keys, strict=True):
            store.put(question._replace(number=store.number_of(key)))
        store.settings.columns = sorted({*store.settings.columns, *self.columns})

    def announce(self) -> None:
        """The counts, and the replacements that may be mistakes."""
        overwritten = [
            old
            for old, new in self.replaced
            if old.is_numbered > new.is_numbered and old.text != new.text
        ]
        emptied = [pair[0] for pair in self.replaced if _is_emptied(pair)]
        for lost, how in (
            (
                overwritten,
                "had been numbered for want of ids, and are replaced by rows with those ids",
            ),
            (emptied, "had a text, and now have none"),
        ):
            if lost:
                named = ", ".join(f"{at.id} {at.text!r:.200}" for at in lost[:_NAMED_ROWS])
                logger.warning(
                    "Rows that %s: %s. Among them were %s.", how, f"{len(lost):,}", named
                )
        logger.info("%s", self.changes)


def _is_emptied(replaced: tuple[Question, Question]) -> bool:
    old, new = replaced
    return bool(old.text.strip()) and not new.text.strip()


def _free_numbers(store: Store, texts: Sequence[str]) -> list[str]:
    """Ids for rows that have none. A second file's row 1 must not replace the first file's."""
    ids_of = {text: [at.id for at in store.questions_spelled(text)][::-1] for text in set(texts)}
    highest = store.highest_id()
    numbers = map(str, count(highest + 1))
    ids = [same.pop() if (same := ids_of[text]) else next(numbers) for text in texts]
    if highest and (first_new := str(highest + 1)) in ids:
        logger.info("The rows have no ids, so the new ones are numbered from %s", first_new)
    return ids
