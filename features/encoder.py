"""Texts to unit vectors, by a sentence encoder on ONNX Runtime."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from features.progress import chunks
from features.vector_cache import VectorCache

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
        return len(self._run(self.tokenize(["a"])[0].ids))

    def encode(self, texts: Sequence[str], n_jobs: int | None = -1) -> Vectors:
        """Only token sequences that the cache lacks go through the network, each once."""
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        workers = ThreadPoolExecutor(effective_n_jobs(n_jobs))
        with VectorCache(self.fingerprint) as cache, workers:
            for rows in chunks("Encoding texts", len(texts), _CHUNK_TEXTS):
                sequences = [tuple(each.ids) for each in self.tokenize(texts[rows])]
                known = cache.find(sequences)
                missing = list(dict.fromkeys(ids for ids in sequences if ids not in known))
                fresh = dict(zip(missing, workers.map(self._run, missing), strict=True))
                cache.add(fresh)
                known |= fresh
                vectors[rows] = [known[ids] for ids in sequences]
        return vectors

    def tokenize(self, texts: Sequence[str]) -> list[Any]:
        """The `tokenizers.Encoding` of each text, cut to `MAX_TOKENS`."""
        # The tokenizer refuses half of a surrogate pair.
        whole = [text.encode(errors="replace").decode() for text in texts]
        return self._tokenizer.encode_batch_fast(whole)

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
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        # A "[SEP]" that someone typed is text.
        tokenizer.encode_special_tokens = True
        return tokenizer

    def __deepcopy__(self, memo: Any) -> Self:
        """It never changes, so scikit-learn's clones can share it and its loaded network."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}
