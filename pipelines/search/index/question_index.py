"""A stored collection that answers "was this asked before?"."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from askonce.features.collection.signals import encode_texts
from askonce.features.encoders.loading import EncoderSource
from askonce.features.encoders.sentence_encoder import SentenceEncoder, Vectors
from askonce.features.errors import ArgumentError, argument
from askonce.features.progress import chunks
from askonce.features.text.cleaning import (
    copy_key,
    first_of_each,
    key_hash,
    lines_of,
    without_templates,
)
from askonce.features.text.strings import MAX_CHARACTERS, encodable
from askonce.logs import get_logger
from askonce.models.pretrained.collection_score import collection_encoder, shipped_score
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer
from askonce.pipelines.search.index.snapshot import Snapshot
from askonce.pipelines.search.index.store import Store, transaction
from askonce.pipelines.search.reasons import reason_for

if TYPE_CHECKING:
    from askonce.pipelines.search.rows import Names, Questions

logger = get_logger(__name__)

MOST_MATCHES = 1000

_JUDGED_A_QUERY = 8


@dataclass(frozen=True)
class Match:
    """A stored question, and how likely it is that one answer would serve it and the query.

    Attributes:
        id: The stored row's id.
        text: Its text, as it was written.
        probability: From 0 to 1.
        reason: What the two texts share, and any difference to check.
    """

    id: str
    text: str
    probability: float
    reason: str


class QuestionIndex:
    """The index in one file. Each call sees what other processes have written by then.

    Args:
        path: The SQLite file. The first `add` makes it.
        encoder: The hub name or folder of another sentence encoder.
    """

    def __init__(self, path: str | os.PathLike[str], encoder: EncoderSource | None = None) -> None:
        self.path = Path(path)
        self._encoder_source = encoder
        self._snapshot: Snapshot | None = None

    def add(
        self, questions: "Questions", *, text: "Names" = None, id: str | None = None
    ) -> list[str]:
        """Store rows, and give their ids. A known id is replaced.

        Args:
            questions: A DataFrame, or a list of texts.
            text: The text's column, or a list of columns to join. By default, the usual names.
            id: The id's column. By default a usual name, else the rows are numbered.
        """
        # It imports pandas, which a query does without.
        from askonce.pipelines.search.rows import as_rows, clean_texts

        rows, encoder = as_rows(questions, text, id), self._encoder
        with transaction(self.path, create=True) as store:
            if not store.is_new:
                store.check_encoder(encoder)
            known = store.templates()
        cleaned, templates = clean_texts(rows.texts, known)
        distinct = {
            key_hash(key): at[:MAX_CHARACTERS] for key, at in first_of_each(cleaned).items()
        }
        with transaction(self.path, create=True) as store:
            new = _lacking(store, distinct)
        vectors = encode_texts(encoder, list(new.values()))

        with transaction(self.path, write=True, create=True) as store:
            if store.is_new:
                store.create(encoder)
            store.check_encoder(encoder)
            store.add_texts(new, new.values(), vectors)
            # Another writer may have removed a text since the first look.
            gone = _lacking(store, distinct)
            store.add_texts(gone, gone.values(), encode_texts(encoder, list(gone.values())))
            ids = _free_numbers(rows.texts, store.questions()) if rows.is_numbered else rows.ids
            keys = (key_hash(copy_key(text)) for text in cleaned)
            entries = zip(ids, map(encodable, rows.texts), keys, strict=True)
            store.put_questions((entry for entry in entries if entry[0]), templates)
        ids = list(filter(None, ids))
        logger.info("Stored %s rows, with %s new texts", f"{len(ids):,}", f"{len(new):,}")
        self._refresh()
        return ids

    def remove(self, ids: Iterable[str]) -> None:
        """Remove the rows with these `ids` or, if one is unknown, none."""
        ids = [ids] if isinstance(ids, str) else list(map(str, ids))
        with transaction(self.path, write=True) as store:
            if unknown := sorted(set(ids) - store.known_ids(ids)):
                raise ArgumentError(f"{self.path} has no id {unknown[0]!r}. Nothing was removed.")
            store.remove_questions(ids)
        self._refresh()

    def query(self, text: str, top: int = 5) -> list[Match]:
        """The `top` likeliest duplicates of `text`, best first, however unlikely they are."""
        return self.query_many([text], top)[0]

    def query_many(self, texts: Sequence[str], top: int = 5) -> list[list[Match]]:
        """The `top` matches for each of several `texts`, which are encoded together."""
        if not 1 <= top <= MOST_MATCHES:
            raise ArgumentError(
                f"{argument('top')} takes a number from 1 to {MOST_MATCHES}, not {top}."
            )
        with transaction(self.path) as store:
            store.check_encoder(self._encoder)
            templates = store.templates()
        cleaned = [encodable(without_templates(lines_of(text), templates)) for text in texts]
        vectors = encode_texts(self._encoder, [text[:MAX_CHARACTERS] for text in cleaned])
        return [
            self._matches(cleaned[row.start], vectors[row], top)
            for row in chunks("Querying", len(texts), 1)
        ]

    def info(self) -> dict[str, Any]:
        """`count`, `distinct_texts`, `encoder`, `revision` and `format_version`."""
        with transaction(self.path) as store:
            return store.info()

    @cached_property
    def _encoder(self) -> SentenceEncoder:
        return collection_encoder(self._encoder_source)

    def _matches(self, text: str, vector: Vectors, top: int) -> list[Match]:
        if not copy_key(text):
            return []
        with transaction(self.path) as store:
            copy = store.number_of(key_hash(copy_key(text)))
            snapshot, compared = self._current(store), text[:MAX_CHARACTERS]
            numbers, collection = snapshot.around(store, compared, vector, copy, top)
            rows = {at: store.questions_with(at, top) for at in filter(None, [copy, *numbers])}
        # Outside the transaction: the judge may have to be downloaded.
        pairs = np.column_stack([np.zeros(len(numbers), int), np.arange(len(numbers)) + 1])
        scorer = CollectionScorer(collection, self._encoder, shipped_score())
        probabilities = scorer.judged(pairs, _JUDGED_A_QUERY).probabilities.tolist()
        scored = zip(probabilities, numbers, collection.texts[1:], strict=True)
        ranked = [(1.0, copy, text)] if copy else []
        ranked += sorted(scored, key=lambda entry: -entry[0])[:top]
        return [
            Match(id, written, round(probability, DECIMALS), reason_for(text, other, probability))
            for probability, number, other in ranked
            for id, written in rows[number]
        ][:top]

    def _current(self, store: Store) -> Snapshot:
        if self._snapshot is None or self._snapshot.revision != store.revision():
            self._snapshot = Snapshot.of(store)
        return self._snapshot

    def _refresh(self) -> None:
        """The writer pays for a new side file, not the next query."""
        with transaction(self.path) as store:
            self._current(store)


def _lacking(store: Store, texts: dict[bytes, str]) -> dict[bytes, str]:
    return {key: encodable(text) for key, text in texts.items() if store.number_of(key) is None}


def _free_numbers(texts: Sequence[str], stored: dict[str, str]) -> list[str]:
    """Ids for rows that have none. A second file's row 1 must not replace the first file's."""
    ids_of: dict[str, list[str]] = {}
    for id, text in reversed(stored.items()):
        ids_of.setdefault(text, []).append(id)
    highest = max((int(id) for id in stored if id.isdecimal() and len(id) < 30), default=0)
    numbers = map(str, count(highest + 1))
    ids = [same.pop() if (same := ids_of.get(encodable(text))) else next(numbers) for text in texts]
    if highest and (first_new := str(highest + 1)) in ids:
        logger.info("The rows have no ids, so the new ones are numbered from %s", first_new)
    return ids
