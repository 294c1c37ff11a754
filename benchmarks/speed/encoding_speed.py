"""Texts a second from a cold cache, beside sentence-transformers with the same model.

python -m benchmarks.speed.encoding_speed DATA
"""

import os
import sys
import tempfile
import time
from itertools import product

from askonce.features.encoders.loading import open_encoder
from benchmarks.data import quora_questions
from benchmarks.peers import peer_encoder

ROUNDS = 4
TEXTS_A_ROUND = 2000


def main(folder: str) -> None:
    """The two take turns, since a shared machine's speed drifts within a minute."""
    *texts, first = quora_questions(folder, ROUNDS * TEXTS_A_ROUND + 1)
    encoders = {"askonce, int8": open_encoder(), "sentence-transformers, float32": peer_encoder()}
    seconds = dict.fromkeys(encoders, 0.0)
    with tempfile.TemporaryDirectory() as os.environ["ASKONCE_CACHE"]:
        for encoder in encoders.values():
            encoder.encode([first])
        for turn, name in product(range(ROUNDS), encoders):
            start = time.perf_counter()
            encoders[name].encode(texts[turn::ROUNDS])
            seconds[name] += time.perf_counter() - start
    for name, total in seconds.items():
        print(f"{name:32} {len(texts) / total:5.0f} texts a second")
    ours, theirs = seconds.values()
    print(f"{theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
