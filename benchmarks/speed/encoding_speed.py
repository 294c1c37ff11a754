"""For a model of each family: our speed from a cold cache, and our vectors, beside its library's.

python -m benchmarks.speed.encoding_speed DATA [MODEL...]
"""

import os
import sys
import tempfile
import time
from itertools import product
from unittest.mock import patch

import numpy as np
from sentence_transformers import SentenceTransformer

from askonce.features.encoders.base import unit
from askonce.features.encoders.loading import DEFAULT_ENCODER, open_encoder
from benchmarks.data import quora_questions

MODELS = (
    "all-MiniLM-L6-v2",
    "paraphrase-multilingual-MiniLM-L12-v2",
    "all-distilroberta-v1",
    "paraphrase-multilingual-mpnet-base-v2",
    "all-mpnet-base-v2",
)
ROUNDS = 2


def compare(model: str, texts: list[str]) -> None:
    """The two take turns, since a shared machine's speed drifts within a minute."""
    name, is_default = f"sentence-transformers/{model}", DEFAULT_ENCODER.endswith(model)
    encoders = (
        open_encoder(DEFAULT_ENCODER if is_default else name),
        SentenceTransformer(name, device="cpu"),
    )
    # The default network takes batches from 2,000 texts.
    texts, seconds, vectors = texts[: ROUNDS * (2000 if is_default else 500)], [0, 0], [[], []]
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ASKONCE_CACHE=cache):
        for encoder in encoders:
            encoder.encode(["Why?"])
        for turn, side in product(range(ROUNDS), (0, 1)):
            start = time.perf_counter()
            vectors[side].append(encoders[side].encode(texts[turn::ROUNDS]))
            seconds[side] += time.perf_counter() - start
    cosine = np.vecdot(*(unit(np.vstack(each)) for each in vectors)).mean()
    ours, theirs = (len(texts) / total for total in seconds)
    print(
        f"{model}: {ours:.0f} texts a second against {theirs:.0f}, {ours / theirs:.2f} times; "
        f"mean cosine {cosine:.4f}",
        flush=True,
    )
    if is_default:
        batching_gain(encoders[0], texts[:2000])


def batching_gain(encoder, texts: list[str]) -> None:
    """What features/encoders/onnx/batchable.py is for."""
    sequences, seconds = encoder._tokenize(texts), []
    for in_batches in (False, True):
        start = time.perf_counter()
        encoder._run_all(sequences, -1, in_batches)
        seconds.append(time.perf_counter() - start)
    print(f"  in batches, it is {seconds[0] / seconds[1]:.2f} times as fast as a text at a time")


def main(folder: str, *models: str) -> None:
    texts = quora_questions(folder, ROUNDS * 2000)
    for model in models or MODELS:
        compare(model, texts)


if __name__ == "__main__":
    main(*sys.argv[1:])
