"""What people use today, as their own documentation shows it, with askonce's encoder in float32.

python -m benchmarks.peers sentence-transformers|semhash QUESTIONS.txt

Needs `pip install sentence-transformers semhash`.
"""

import sys
from functools import cache
from pathlib import Path


@cache
def peer_encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def main(peer: str, path: str) -> None:
    texts = Path(path).read_text(encoding="utf-8").splitlines()
    if peer == "semhash":
        from semhash import SemHash

        print(len(SemHash.from_records(texts, model=peer_encoder()).self_deduplicate().filtered))
    else:
        from sentence_transformers.util import paraphrase_mining

        print(len(paraphrase_mining(peer_encoder(), texts, top_k=20)))


if __name__ == "__main__":
    main(*sys.argv[1:])
