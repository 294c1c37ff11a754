"""Pairs a second of a DeBERTa as askonce arranges it, beside transformers' own, on the CPU.

python -m benchmarks.speed.deberta_speed pairs.tsv.gz [ENCODER]
"""

import sys
import time

import numpy as np
import pandas as pd
from transformers import AutoModel, AutoTokenizer

from askonce.models.neural.encoders import load_encoder
from askonce.models.neural.networks.deberta import use_short_text_attention

MAX_TOKENS, BATCH_SIZE, BATCHES = 64, 32, 10


def main(path: str, source: str = "cross-encoder/nli-deberta-v3-xsmall") -> None:
    table = pd.read_table(path, keep_default_na=False, nrows=BATCH_SIZE * BATCHES)
    pairs = sorted(zip(table["question1"], table["question2"], strict=True), key=_length)
    tokenizer = AutoTokenizer.from_pretrained(source)
    how = {"padding": True, "truncation": True, "max_length": MAX_TOKENS, "return_tensors": "pt"}
    encoders = {
        "transformers": AutoModel.from_pretrained(source, dtype="float32"),
        "askonce": load_encoder(source, MAX_TOKENS)[0].eval(),
    }
    use_short_text_attention(encoders["askonce"])
    seconds, gap = dict.fromkeys(encoders, 0.0), 0.0
    for start in range(0, len(pairs), BATCH_SIZE):
        batch, states = tokenizer(pairs[start : start + BATCH_SIZE], **how), []
        # They take turns, so that a change in the machine's speed meets both.
        for name, encoder in encoders.items():
            encoder.embeddings.requires_grad_(False)
            began = time.perf_counter()
            real = encoder(**batch).last_hidden_state[batch["attention_mask"].bool()]
            real.square().mean().backward()
            seconds[name] += time.perf_counter() - began
            states.append(real.detach().numpy())
        gap = max(gap, np.abs(states[0] - states[1]).max())
    for name, total in seconds.items():
        print(f"{name:13} {len(pairs) / total:5.1f} pairs a second, forward and back")
    ratio = seconds["transformers"] / seconds["askonce"]
    print(f"{ratio:.2f} times as fast, with states that differ by {gap:.0e} at most")


def _length(pair: tuple[str, str]) -> int:
    return len(" ".join(pair).split())


if __name__ == "__main__":
    main(*sys.argv[1:])
