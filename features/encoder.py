"""Texts to unit vectors, by a sentence encoder on ONNX Runtime."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from features.spreading import map_chunks
from features.text import encodable
from features.vector_cache import TokenIds, VectorCache
from features.word_pieces import word_piece_tokenizer

Vectors = NDArray[np.float32]
"""A unit-length row for each text."""

MAX_TOKENS = 256

_CHUNK_TEXTS = 2000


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
        return len(self._run(self._tokenize(["a"])[0]))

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
            missing, run = list(rows_lacking), partial(self._run_all, n_jobs=n_jobs)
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

    def _run_all(self, sequences: list[TokenIds], n_jobs: int | None) -> NDArray[np.float16]:
        with ThreadPoolExecutor(n_jobs if n_jobs and n_jobs > 0 else cpu_count()) as threads:
            return np.array(list(threads.map(self._run, sequences)))

    def _run(self, ids: Sequence[int]) -> NDArray[np.float16]:
        """One text a call: an int8 network scales by the whole batch, so its mates would show."""
        row = np.array([ids], dtype=np.int64)
        inputs = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
        feed = {wanted.name: inputs[wanted.name] for wanted in self._session.get_inputs()}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        # Rounded as it will be stored, so that a warm cache changes no result.
        return (mean / max(np.linalg.norm(mean), 1e-12)).astype(np.float16)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # A short text is too little work to share, so each thread takes whole texts.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.network, options, ["CPUExecutionProvider"])

    @cached_property
    def _tokenizer(self) -> Any:
        return word_piece_tokenizer(self.tokenizer, MAX_TOKENS)

    def __deepcopy__(self, memo: Any) -> Self:
        """It never changes, so scikit-learn's clones can share it and its loaded network."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}
