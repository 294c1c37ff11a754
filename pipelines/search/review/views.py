"""Rows, pairs and estimates as the pages show them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from askonce.features.text.cleaning import copy_key, key_hash
from askonce.features.text.strings import MAX_CHARACTERS
from askonce.pipelines.search.find.groups import Pair
from askonce.pipelines.search.find.scored import ScoredRows
from askonce.pipelines.search.learning.expectation import Expected

View = dict[str, Any]


def row_view(scored: ScoredRows, row: int) -> View:
    """The text is as written. `copy` is equal for exact copies."""
    (key, link), text = scored.key_and_link(row), scored.text_of_row[row]
    cleaned = scored.texts[text] if text >= 0 else scored.ids[row]
    names = {"id": scored.ids[row], "key": key, "link": link}
    return names | {"text": scored.written[row], "copy": copy_mark(cleaned)}


def copy_mark(cleaned: str) -> str:
    """Of as much of a text as an index keeps."""
    return key_hash(copy_key(cleaned[:MAX_CHARACTERS]))[:8].hex()


def explained(scored: ScoredRows, pairs: Sequence[Pair]) -> list[View]:
    """The `probability` and the `reason` of each pair of rows."""
    texts = scored.text_of_row[np.array(pairs, dtype=np.int64).reshape(-1, 2)]
    return [{"probability": at, "reason": reason} for at, reason in scored.explained(texts)]


def pair_views(scored: ScoredRows, pairs: Sequence[Pair]) -> list[View]:
    return [
        {"first": row_view(scored, a), "second": row_view(scored, b), **why}
        for (a, b), why in zip(pairs, explained(scored, pairs), strict=True)
    ]


def expected_view(expected: Expected | None) -> View | None:
    return {name: each._asdict() for name, each in vars(expected).items()} if expected else None
