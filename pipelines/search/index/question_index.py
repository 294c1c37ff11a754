"""A stored collection that answers "was this asked before?"."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from askonce.features.encoders.base import Vectors
from askonce.features.encoders.loading import EncoderSource
from askonce.features.errors import ArgumentError, argument, check_probability
from askonce.features.progress import chunks
from askonce.features.text.cleaning import copy_key, key_hash, lines_of, without_templates
from askonce.features.text.strings import MAX_CHARACTERS, encodable
from askonce.logs import get_logger
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer
from askonce.models.pretrained.presets import Preset, notice_foreign
from askonce.pipelines.exports.fields import Condition, Where, conditions_of, name_among
from askonce.pipelines.search.index.database import transaction
from askonce.pipelines.search.index.encoder_choice import EncoderChoice, settings_for
from askonce.pipelines.search.index.results import Changes, Match
from askonce.pipelines.search.index.schema import DamageError, Settings
from askonce.pipelines.search.index.snapshot import Snapshot, keep_side_file
from askonce.pipelines.search.index.store import Question, Store
from askonce.pipelines.search.reasons import reason_for

# These import pandas, which a query does without.
if TYPE_CHECKING:
    import pandas as pd

    from askonce.pipelines.search.index.update import Update
    from askonce.pipelines.search.rows import Names, Questions

logger = get_logger(__name__)

MOST_MATCHES = 1000

_JUDGED_A_QUERY = 8
# After a write, one thread reads the new revision for them all.
_BUILDING = Lock()


@dataclass(frozen=True)
class _Query:
    cleaned: str
    vector: Vectors
    top: int
    conditions: tuple[Condition, ...]
    excluded_id: str | None
    excluded_text: str | None

    def admits(self, row: Question) -> bool:
        if row.id == self.excluded_id or row.text == self.excluded_text:
            return False
        fields = json.loads(row.fields) if self.conditions else {}
        return all(each.admits(fields.get(each.column)) for each in self.conditions)


class QuestionIndex:
    """The index in one file. Each call sees what other processes have written by then.

    One object serves many threads. An index keeps the encoder, language and effort of its first
    write, so later calls need none of them.

    Args:
        path: The SQLite file. The first `add` or `sync` makes it.
        encoder: Another sentence encoder: a hub name, a folder, or an object with `encode`.
        language: "en", "multi" for about 50 languages, or "auto" to decide from the first rows.
        effort: "fast", which downloads nothing; "normal", the default; or "best".
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        encoder: EncoderSource | None = None,
        *,
        language: str = "auto",
        effort: str | None = None,
    ) -> None:
        self.path = Path(path)
        self._choice = EncoderChoice(encoder, language, effort)
        self._opened: tuple[object, Preset] | None = None
        self._snapshot: Snapshot | None = None

    def add(
        self,
        questions: "Questions",
        *,
        text: "Names" = None,
        id: str | None = None,
        store: "Names" = None,
    ) -> list[str]:
        """Store rows, and give their ids. A known id is replaced.

        Args:
            questions: A DataFrame, or a list of texts.
            text: The text's column, or a list of columns to join. By default, the usual names.
            id: The id's column. By default a usual name, else the rows are numbered.
            store: Columns to keep besides the key, link, state and dates.
        """
        return self._write(questions, text, id, store, is_sync=False, force=True).ids

    def sync(
        self,
        questions: "Questions",
        *,
        text: "Names" = None,
        id: str | None = None,
        store: "Names" = None,
        force: bool = False,
    ) -> Changes:
        """Make the index equal to an export: `add` its rows, and remove all others.

        Args:
            questions: A DataFrame, or a list of texts.
            text: As for `add`, and so are `id` and `store`.
            force: Go on even if over half of the stored rows would be dropped.
        """
        return self._write(questions, text, id, store, is_sync=True, force=force).changes

    def remove(self, ids: Iterable[str], *, missing_ok: bool = False) -> None:
        """Remove the rows with these `ids`. If one is unknown, none are, unless `missing_ok`."""
        ids = [ids] if isinstance(ids, str) else list(dict.fromkeys(map(str, ids)))
        with transaction(self.path, write=True) as store:
            known = [id for id in ids if id == encodable(id) and store.question(id)]
            if not missing_ok and (unknown := sorted(set(ids).difference(known))):
                raise ArgumentError(f"{self.path} has no id {unknown[0]!r}. Nothing was removed.")
            store.upgrade()
            for id in known:
                store.remove(id)
            store.close_revision()
        logger.info("Rows: %s removed", f"{len(known):,}")
        self._keep_side_file()

    def query(
        self,
        text: str,
        top: int = 5,
        *,
        threshold: float = 0,
        where: Where = None,
        exclude: str | None = None,
    ) -> list[Match]:
        """The likeliest duplicates of a question, best first.

        Args:
            text: The question.
            top: At most so many matches.
            threshold: The least probability. By default there is none.
            where: Only rows whose stored columns fit: "state=open", a list of such, or a dict.
            exclude: The id of a row that must not match, such as the question's own.
        """
        return self._answers([text], top, threshold, where, [(exclude, None)])[0]

    def query_many(
        self,
        texts: Sequence[str],
        top: int = 5,
        *,
        threshold: float = 0,
        where: Where = None,
        exclude: Sequence[str] | bool = False,
    ) -> list[list[Match]]:
        """`query` for each of several `texts`, with the same `top`, `threshold` and `where`.

        `exclude` has an id for each text. Or it is True, for the rows spelled just like the text.
        """
        excluded: list[tuple[str | None, str | None]]
        if isinstance(exclude, bool):
            excluded = [(None, encodable(text) if exclude else None) for text in texts]
        elif isinstance(exclude, str) or len(exclude) != len(texts):
            raise ArgumentError(f"{argument('exclude')} takes an id for each text.")
        else:
            excluded = [(id, None) for id in exclude]
        return self._answers(texts, top, threshold, where, excluded)

    def rows(self, where: Where = None) -> "pd.DataFrame":
        """The stored rows that fit `where`: `id`, `text` and the stored columns."""
        import pandas as pd

        from askonce.pipelines.tables.writing import unique_names

        with transaction(self.path) as store:
            columns, conditions = store.settings.columns, _conditions(where, store.settings)
            rows = [(at.id, at.text, json.loads(at.fields)) for at in store.questions(conditions)]
        cells = [[id, text, *(fields.get(at, "") for at in columns)] for id, text, fields in rows]
        return pd.DataFrame(cells, columns=unique_names(["id", "text", *columns]), dtype=object)

    def info(self) -> dict[str, Any]:
        """`count`, `distinct_texts`, `encoder`, `revision`, `format_version`, `language`, `effort`
        and `columns`."""
        with transaction(self.path) as store:
            return store.info()

    def check(self) -> None:
        """Read the whole index, and raise `StoredFileError` if any of it is damaged.

        A side file that is damaged or missing is rebuilt.
        """
        with transaction(self.path) as store:
            store.check_structure()
            store.templates()
            numbers = sorted(store.numbers())
            for part in chunks("Checking texts", len(numbers), 20_000):
                store.texts(numbers[part])
            if {row.number for row in store.questions()} - {None} != set(numbers):
                raise DamageError("its rows and its texts no longer agree")
            store.check_tags()
            self._snapshot = Snapshot.of(store)

    def _write(
        self,
        questions: "Questions",
        text: "Names",
        id: str | None,
        stored_columns: "Names",
        is_sync: bool,
        force: bool,
    ) -> "Update":
        from askonce.pipelines.search.index.update import Update
        from askonce.pipelines.search.rows import as_rows, listed

        rows = as_rows(questions, text, id)

        def planned(store: Store) -> Update:
            update = Update.of(store, rows, listed(stored_columns), is_sync)
            if not force:
                update.refuse_great_loss()
            return update

        # The long work comes before the write, so that other writers need not wait for it.
        with transaction(self.path, create=True) as store:
            update, settings = planned(store), None if store.is_new else store.settings
        preset = self._preset(settings) if settings else self._choice.for_new_index(rows.texts)
        if settings and preset.is_english and self._choice.language == "auto":
            notice_foreign(update.new_texts.values(), "a new index with ")
        vectors = preset.encode(list(update.new_texts.values()))

        with transaction(self.path, write=True, create=True) as store:
            if not store.is_new and store.revision() != update.revision:
                update, preset = planned(store), self._preset(store.settings)
                vectors = preset.encode(list(update.new_texts.values()))
            store.upgrade(settings_for(preset))
            update.apply(store, vectors)
            store.close_revision()
        update.announce()
        self._keep_side_file()
        return update

    def _answers(
        self,
        texts: Sequence[str],
        top: int,
        threshold: float,
        where: Where,
        excluded: Sequence[tuple[str | None, str | None]],
    ) -> list[list[Match]]:
        if not 1 <= top <= MOST_MATCHES:
            raise ArgumentError(
                f"{argument('top')} takes a number from 1 to {MOST_MATCHES}, not {top}."
            )
        check_probability("threshold", threshold)
        with transaction(self.path) as store:
            settings, templates = store.settings, store.templates()
        preset, conditions = self._preset(settings), _conditions(where, settings)
        cleaned = [encodable(without_templates(lines_of(text), templates)) for text in texts]
        vectors, answers = preset.encode([text[:MAX_CHARACTERS] for text in cleaned]), []
        for row in chunks("Querying", len(texts), 1):
            query = _Query(cleaned[row.start], vectors[row], top, conditions, *excluded[row.start])
            answers.append(
                [at for at in self._matches(query, preset) if at.probability >= threshold]
            )
        return answers

    def _matches(self, query: _Query, preset: Preset) -> list[Match]:
        text, top = query.cleaned, query.top
        if not (key := copy_key(text)):
            return []
        with transaction(self.path) as store:
            copy, snapshot = store.number_of(key_hash(key)), self._current(store)
            among = snapshot.among(store, query.conditions)
            numbers, collection = snapshot.around(
                store, text[:MAX_CHARACTERS], query.vector, copy, top, among
            )
            store.check_copy(key_hash(key), copy, numbers)
            rows = {
                number: list(islice(filter(query.admits, store.questions_with(number)), top))
                for number in filter(None, [copy, *numbers])
            }
        # Outside the transaction: the judge may have to be downloaded.
        pairs = np.column_stack([np.zeros(len(numbers), int), np.arange(len(numbers)) + 1])
        judged = CollectionScorer(collection, preset, preset.score).judged(pairs, _JUDGED_A_QUERY)
        scored = zip(judged.probabilities.tolist(), numbers, collection.texts[1:], strict=True)
        ranked = [(1.0, copy, text)] if copy else []
        ranked += sorted(scored, key=lambda entry: -entry[0])
        matches = (
            Match(
                row.id,
                row.text,
                round(probability, DECIMALS),
                reason_for(text, other, probability, preset.is_english),
                json.loads(row.fields),
            )
            for probability, number, other in ranked
            for row in rows[number]
        )
        return list(islice(matches, top))

    def _preset(self, settings: Settings) -> Preset:
        identity = settings.language, settings.effort, settings.probe or settings.sha256
        if not (opened := self._opened) or opened[0] != identity:
            opened = self._opened = identity, self._choice.for_index(self.path, settings)
        return opened[1]

    def _current(self, store: Store) -> Snapshot:
        revision = store.revision()
        if not (snapshot := self._snapshot) or snapshot.revision != revision:
            with _BUILDING:
                if not (snapshot := self._snapshot) or snapshot.revision != revision:
                    snapshot = self._snapshot = Snapshot.of(store, snapshot)
        return snapshot

    def _keep_side_file(self) -> None:
        """The writer pays for a new one, not the next query."""
        with transaction(self.path) as store:
            keep_side_file(store)


def _conditions(where: Where, settings: Settings) -> tuple[Condition, ...]:
    """With each column under its stored name."""
    named = []
    for condition in conditions_of(where):
        column = name_among(settings.columns, condition.column)
        if column is None:
            stored = ", ".join(settings.columns) or "none"
            raise ArgumentError(
                f"The index has no column {condition.column!r}. Its columns: {stored}. Add the "
                f"rows again with {argument('store', 'COL')}."
            )
        named.append(condition._replace(column=column))
    return tuple(named)
