"""Texts to unit vectors, by a sentence encoder on ONNX Runtime."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from askonce.features.encoders.batchable import with_scales_for_each_text
from askonce.features.encoders.cache import TokenIds, VectorCache
from askonce.features.encoders.runtime import open_session
from askonce.features.encoders.tokenizer import word_piece_tokenizer
from askonce.features.parallel import in_threads, map_chunks
from askonce.features.text.strings import encodable

Vectors = NDArray[np.float32]
"""A unit-length row for each text."""

MAX_TOKENS = 256

_CHUNK_TEXTS = 2000
_BATCH_TOKENS = 768
# Fewer texts don't repay the second that it takes to rewrite the network for batches.
_BATCHES_FROM = 2000
_TRIAL_TEXTS = ("why do cats purr when they sleep?", "my 3 invoices show 0.00 as the total")
_TRIAL_TOKENS = 8


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    """An ONNX network and its tokenizer's JSON. A text's vector is the mean of its tokens'."""

    name: str
    network: bytes = field(repr=False)
    tokenizer: str = field(repr=False)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for encoders that give the same vectors, whatever their names."""
        return hashlib.sha256(self.network + self.tokenizer.encode()).hexdigest()

    @cached_property
    def width(self) -> int:
        """The length of a vector."""
        return _mean_vectors(self._session, self._tokenize(["a"])).shape[1]

    def encode(self, texts: Sequence[str], n_jobs: int | None = -1) -> Vectors:
        """Only token sequences that the cache lacks go through the network, each once."""
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        rows_lacking: dict[TokenIds, list[int]] = {}
        with VectorCache(self.fingerprint) as cache:
            for start in range(0, len(texts), _CHUNK_TEXTS):
                sequences = self._tokenize(texts[start : start + _CHUNK_TEXTS])
                known = cache.find(sequences)
                for row, ids in enumerate(sequences, start):
                    if ids in known:
                        vectors[row] = known[ids]
                    else:
                        rows_lacking.setdefault(ids, []).append(row)
            missing = list(rows_lacking)
            run = partial(self._run_all, n_jobs=n_jobs, in_batches=len(missing) >= _BATCHES_FROM)
            for part, found in map_chunks(
                "Encoding texts", run, missing, len(missing), _CHUNK_TEXTS
            ):
                fresh = dict(zip(missing[part], found, strict=True))
                cache.add(fresh)
                for ids, vector in fresh.items():
                    vectors[rows_lacking[ids]] = vector
        return vectors

    def _tokenize(self, texts: Sequence[str]) -> list[TokenIds]:
        whole = list(map(encodable, texts))
        return [tuple(each.ids) for each in self._tokenizer.encode_batch_fast(whole)]

    def _run_all(
        self, sequences: list[TokenIds], n_jobs: int | None, in_batches: bool
    ) -> NDArray[np.float16]:
        batching = self._batching_session if in_batches else None
        batches = _of_equal_length(sequences, _BATCH_TOKENS if batching else 1)
        run = partial(_mean_vectors, batching or self._session)
        vectors = np.empty((len(sequences), self.width), dtype=np.float16)
        means = in_threads(run, ([sequences[row] for row in rows] for rows in batches), n_jobs)
        for row, mean in zip(chain(*batches), chain.from_iterable(means), strict=True):
            # Rounded as it will be stored, so that a warm cache changes no result.
            vectors[row] = mean / max(np.linalg.norm(mean), 1e-12)
        return vectors

    @cached_property
    def _session(self) -> Any:
        """For one text a call: an int8 network scales by the whole batch."""
        return open_session(self.network)

    @cached_property
    def _batching_session(self) -> Any:
        """None unless, on this machine, a trial batch gives `_session`'s vectors to the bit."""
        trial = [ids[:_TRIAL_TOKENS] for ids in self._tokenize(_TRIAL_TEXTS)]
        try:
            session = open_session(with_scales_for_each_text(self.network))
            together = _mean_vectors(session, trial)
        except Exception:  # A user's network can have any shape, and each library its own errors.
            return None
        alone = np.vstack([_mean_vectors(self._session, [ids]) for ids in trial])
        return session if np.array_equal(together, alone) else None

    @cached_property
    def _tokenizer(self) -> Any:
        return word_piece_tokenizer(self.tokenizer, MAX_TOKENS)

    def __deepcopy__(self, memo: Any) -> Self:
        """It never changes, so scikit-learn's clones can share it and its loaded network."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def _mean_vectors(session: Any, sequences: Sequence[TokenIds]) -> NDArray[np.float32]:
    ids = np.array(sequences, dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    feed = {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()}
    return session.run(None, feed)[0].mean(axis=1)


def _of_equal_length(sequences: Sequence[TokenIds], tokens: int) -> list[list[int]]:
    """Positions in batches that need no padding: of up to so many tokens, or else one text."""
    rows_of: dict[int, list[int]] = {}
    for row, ids in enumerate(sequences):
        rows_of.setdefault(len(ids), []).append(row)
    batches = []
    for length, rows in rows_of.items():
        size = max(tokens // max(length, 1), 1)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches
