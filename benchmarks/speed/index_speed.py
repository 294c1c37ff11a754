"""An index of 200,000 questions: a second sync, one more row, a filter, and a query beside a peer.

python -m benchmarks.speed.index_speed DATA [EFFORT]

The first sync starts from a cold cache. No query is in a cache. The peer, sentence-transformers'
`semantic_search`, encodes each query with MiniLM and searches as many vectors.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from askonce import QuestionIndex
from benchmarks.data import quora_questions
from benchmarks.peers import peer_encoder
from benchmarks.process import askonce

SMALL, LARGE, CHANGED, QUERIES = 2000, 200_000, 100, 100


def median_milliseconds(call: Callable, arguments: Iterable) -> float:
    times = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def sync(table: pd.DataFrame, index: QuestionIndex, effort: str) -> float:
    table.to_csv(export := index.path.with_suffix(".csv"), index=False)
    flags = "--store", "product", "--effort", effort
    return askonce("index", "sync", str(index.path), str(export), *flags).seconds


def filtered(index: QuestionIndex, table: pd.DataFrame, queries: list[str]) -> None:
    index.query("Why?", where="product=0")
    plain = median_milliseconds(index.query, queries[:QUERIES])
    ask = partial(index.query, where="product=7")
    narrow = median_milliseconds(ask, queries[QUERIES:])
    print(
        f"a query: {plain:.1f} ms; on 1% of the rows: {narrow:.1f} ms, {narrow / plain:.2f} times"
    )

    preset, rows = index._index._preset[1], table[table["product"] == 7]
    cosines = preset.encode(queries[QUERIES:]) @ preset.encode(rows["text"].tolist()).T
    exact = rows["id"].astype(str).to_numpy()[np.argsort(-cosines)[:, :5]]
    found = [{at.id for at in ask(query, 33)} for query in queries[QUERIES:]]
    share = np.mean([id in ours for ids, ours in zip(exact, found, strict=True) for id in ids])
    print(f"its candidates hold {share:.1%} of exact search's top 5")


def beside_the_peer(queries: list[str]) -> None:
    import torch
    from sentence_transformers.util import dot_score, semantic_search

    corpus, peer = torch.nn.functional.normalize(torch.randn(LARGE, 384)), peer_encoder()

    def search(query: str, **how: object) -> object:
        return semantic_search(peer.encode(query, convert_to_tensor=True), corpus, top_k=5, **how)

    for name, ask in (("", search), (" with dot_score", partial(search, score_function=dot_score))):
        print(f"semantic_search{name}: {median_milliseconds(ask, queries):.1f} ms", flush=True)


def main(folder: str, effort: str = "normal") -> None:
    texts = quora_questions(folder, LARGE + 1000)
    numbers, fresh = np.arange(LARGE), texts[LARGE:]
    table = pd.DataFrame({"id": numbers, "text": texts[:LARGE], "product": numbers % 100})
    with tempfile.TemporaryDirectory() as work:
        os.environ["ASKONCE_CACHE"] = work
        small, large = (QuestionIndex(Path(work, f"{size}.db")) for size in (SMALL, LARGE))
        first = sync(table, large, effort)
        table.loc[: CHANGED - 1, "text"] = fresh[:CHANGED]
        second = sync(table, large, effort)
        print(f"sync: {first:.1f} s, then {second:.1f} s, {second / first:.1%}", flush=True)
        print(
            "files:", [at.stat().st_size // 10**6 for at in Path(work).glob(f"{LARGE}.db*")], "MB"
        )
        filtered(large, table, fresh[100 : 100 + 2 * QUERIES])
        beside_the_peer(fresh[100:130])

        sync(table[:SMALL], small, effort)
        adds = [
            median_milliseconds(index.add, [[text] for text in fresh[start : start + 20]])
            for index, start in ((small, 400), (large, 500))
        ]
        print(
            "one more row: {:.1f} ms and {:.1f} ms".format(*adds), f"{adds[1] / adds[0]:.2f} times"
        )
        seconds = median(
            askonce("index", "query", str(large.path), at).seconds for at in fresh[-5:]
        )
        print(f"the command `index query`: {seconds:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
