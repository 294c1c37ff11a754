"""One query on an index of 200,000 questions, beside sentence-transformers' `semantic_search`.

python -m benchmarks.speed.query_speed DATA

Both sides encode each query, and no query is in a cache. The peer searches our stored vectors.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from askonce.features.encoders.loading import open_encoder
from askonce.pipelines.search import QuestionIndex
from benchmarks.data import quora_questions
from benchmarks.peers import peer_encoder
from benchmarks.process import askonce

SIZES = (2000, 200_000)
QUERIES = 50


def median_milliseconds(ask: Callable[[str], object], queries: list[str]) -> float:
    times = []
    for query in queries:
        start = time.perf_counter()
        ask(query)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def main(folder: str) -> None:
    import torch
    from sentence_transformers.util import dot_score, semantic_search

    texts = quora_questions(folder, max(SIZES) + QUERIES + 5)
    texts, queries, typed = texts[: max(SIZES)], texts[max(SIZES) : -5], texts[-5:]
    corpus, peer = torch.from_numpy(open_encoder().encode(texts)), peer_encoder()
    with tempfile.TemporaryDirectory() as work:
        indexes = [QuestionIndex(Path(work, f"{size}.db")) for size in SIZES]
        for index, size in zip(indexes, SIZES, strict=True):
            index.add(texts[:size])
        os.environ["ASKONCE_CACHE"] = work

        def search(query: str, **how: object) -> object:
            return semantic_search(
                peer.encode(query, convert_to_tensor=True), corpus, top_k=5, **how
            )

        for name, ask in {
            "askonce": QuestionIndex(indexes[-1].path).query,
            "semantic_search": search,
            "semantic_search with dot_score": lambda query: search(query, score_function=dot_score),
        }.items():
            print(f"{name}: {median_milliseconds(ask, queries):.1f} ms", flush=True)
        for index, size in zip(indexes, SIZES, strict=True):
            seconds = median(askonce("index", "query", str(index.path), at).seconds for at in typed)
            megabytes = [
                file.stat().st_size // 10**6 for file in sorted(Path(work).glob(f"{size}.*"))
            ]
            print(f"the command on {size:,}: {seconds:.2f} s; files of {megabytes} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
