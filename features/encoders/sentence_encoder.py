"""Texts to unit vectors, by a sentence encoder on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askonce.features.encoders.batchable import with_scales_for_each_text
from askonce.features.encoders.cache import TokenIds
from askonce.features.encoders.onnx_model import (
    BATCH_TOKENS,
    OnnxModel,
    RunSequences,
    run_in_batches,
)
from askonce.features.encoders.runtime import open_session
from askonce.features.encoders.tokenizer import word_piece_tokenizer
from askonce.features.text.strings import encodable
from askonce.logs import get_logger

logger = get_logger(__name__)

Vectors = NDArray[np.float32]
"""A unit-length row for each text."""

MAX_TOKENS = 256

# Fewer texts don't repay the second that it takes to rewrite the network for batches.
_BATCHES_FROM = 2000
_TRIAL_TEXTS = ("why do cats purr when they sleep?", "my 3 invoices show 0.00 as the total")
_TRIAL_TOKENS = 8


class SentenceEncoder(OnnxModel):
    """A text's vector is the mean of its tokens'."""

    @cached_property
    def width(self) -> int:
        """The length of a vector."""
        return _mean_vectors(self._session, self._tokenize(["a"])).shape[1]

    def encode(self, texts: Sequence[str], n_jobs: int | None = -1) -> Vectors:
        """A unit vector for each text."""
        return self._outputs("Encoding texts", texts, self.width, n_jobs)

    def rank(self, word: str) -> int | None:
        """The id of a word that is one token. Vocabularies list common words first."""
        return self._tokenizer.token_to_id(self._word_prefix + word)

    @cached_property
    def _word_prefix(self) -> str:
        """The mark of a word's start, in the vocabularies that have one."""
        token = self._tokenizer.encode(" a", add_special_tokens=False).tokens[-1]
        return token[:-1] if token.endswith("a") else ""

    def _tokenize(self, inputs: Sequence[str]) -> list[TokenIds]:
        whole = list(map(encodable, inputs))
        sequences = [tuple(each.ids) for each in self._tokenizer.encode_batch_fast(whole)]
        if MAX_TOKENS in map(len, sequences):
            logger.warning(
                "Some texts are cut: the encoder reads their first %d word pieces.", MAX_TOKENS
            )
        return sequences

    def _runner(self, count: int, n_jobs: int | None) -> RunSequences:
        return partial(self._run_all, n_jobs=n_jobs, in_batches=count >= _BATCHES_FROM)

    def _run_all(
        self, sequences: list[TokenIds], n_jobs: int | None, in_batches: bool
    ) -> NDArray[np.float16]:
        batching = self._batching_session if in_batches else None
        run = partial(_mean_vectors, batching or self._session)
        return run_in_batches(run, sequences, BATCH_TOKENS if batching else 1, n_jobs)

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


def _mean_vectors(session: Any, sequences: Sequence[TokenIds]) -> NDArray[np.float32]:
    ids = np.array(sequences, dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    feed = {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()}
    means = session.run(None, feed)[0].mean(axis=1)
    return np.array([mean / max(np.linalg.norm(mean), 1e-12) for mean in means])
