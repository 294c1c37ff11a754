"""The main job at the size of all of Quora, for its time and memory only.

python -m benchmarks.speed.main_job_scale pairs.tsv.gz

The larger file repeats the pairs, each time with another word from the data added to each question.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.process import askonce

ALL_OF_QUORA = 404_290
QUESTIONS = ["question1", "question2"]


def main(path: str) -> None:
    table = pd.read_csv(path, sep="\t", keep_default_na=False)
    words = " ".join(table["question1"]).split()
    added = table.iloc[np.arange(ALL_OF_QUORA - len(table)) % len(table)].copy()
    for seed, column in enumerate(QUESTIONS):
        picks = np.random.default_rng(seed).integers(len(words), size=len(added))
        added[column] = [
            f"{text} {words[at]}" for text, at in zip(added[column], picks, strict=True)
        ]
    with tempfile.TemporaryDirectory() as folder:
        larger = str(Path(folder, "larger.tsv"))
        pd.concat([table, added]).to_csv(larger, sep="\t", index=False)
        small, large = (askonce("run", "--data", data, "--out", folder) for data in (path, larger))
    print(f"{len(table):,} pairs: {small}\n{ALL_OF_QUORA:,} pairs: {large}")
    print(f"{large.seconds / small.seconds:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
