"""Texts a second from a cold cache, beside sentence-transformers with the same model.

python -m benchmarks.encoding_speed DATA
"""

import os
import sys
import tempfile
import time

from benchmarks.data import quora_questions
from benchmarks.peers import peer_encoder
from features.encoder_files import open_encoder

TEXTS = 4000


def main(folder: str) -> None:
    *texts, first = quora_questions(folder, TEXTS + 1)
    encoders = {"askonce, int8": open_encoder(), "sentence-transformers, float32": peer_encoder()}
    rates = []
    with tempfile.TemporaryDirectory() as os.environ["ASKONCE_CACHE"]:
        for name, encoder in encoders.items():
            encoder.encode([first])
            start = time.perf_counter()
            encoder.encode(texts)
            rates.append(TEXTS / (time.perf_counter() - start))
            print(f"{name:32} {rates[-1]:5.0f} texts a second", flush=True)
    print(f"{rates[0] / rates[1]:.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
