"""`find` as a whole process from a cold cache: beside its peers, and at ten times the size.

python -m benchmarks.speed.find_speed DATA [peers] [scale]
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from askonce.features.collection import search as text_search
from askonce.pipelines.search import find_duplicates
from benchmarks.data import quora_questions
from benchmarks.process import Measured, askonce, python

SMALL, LARGE = 20_000, 200_000


def cold_find(texts: list[str], work: Path) -> Measured:
    os.environ["ASKONCE_CACHE"] = str(work / f"cache{len(texts)}")
    (work / "questions.txt").write_text("\n".join(texts), encoding="utf-8")
    measured = askonce("find", str(work / "questions.txt"), "-o", str(work / "groups.csv"))
    print(f"askonce, {len(texts):,} questions: {measured}", flush=True)
    return measured


def matches(texts: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(find_duplicates(texts).pairs()[["id1", "id2"]])


def main(folder: str, *parts: str) -> None:
    parts, texts = parts or ("peers", "scale"), quora_questions(folder, LARGE)
    with tempfile.TemporaryDirectory() as work:
        small = cold_find(texts[:SMALL], Path(work))
        for peer in ("sentence-transformers", "semhash") if "peers" in parts else ():
            theirs = python("-m", "benchmarks.peers", peer, f"{work}/questions.txt")
            print(f"{peer}: {theirs}, {theirs.seconds / small.seconds:.2f} times ours", flush=True)
        if "scale" in parts:
            large = cold_find(texts, Path(work))
            print(f"{large.seconds / small.seconds:.1f} times the time of {SMALL:,}", flush=True)
            approximate = matches(texts)
            text_search.EXACT_UP_TO = LARGE
            exact = matches(texts)
            print(f"{exact.isin(approximate).mean():.2%} of exact search's {len(exact):,} matches")


if __name__ == "__main__":
    main(*sys.argv[1:])
