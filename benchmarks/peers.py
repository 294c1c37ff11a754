"""What people use today, as their own documentation shows it, with askonce's encoder in float32.

python -m benchmarks.peers sentence-transformers|semhash|semhash-static QUESTIONS.txt

Needs the extra `peers`.
"""

import sys
from functools import cache
from pathlib import Path


@cache
def peer_encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


@cache
def static_peer():
    """The fast effort's own table in model2vec: as large as semhash's default, potion-base-8M."""
    from model2vec import StaticModel
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    stored = load_file(Path(__file__).parents[1] / "features/encoders/weights/static-1.safetensors")
    tokenizer = Tokenizer.from_str(stored["tokenizer"].tobytes().decode())
    return StaticModel(stored["table"] * stored["steps"][:, None], tokenizer, normalize=True)


def main(peer: str, path: str) -> None:
    texts = Path(path).read_text(encoding="utf-8").splitlines()
    if peer.startswith("semhash"):
        from semhash import SemHash

        model = static_peer() if peer == "semhash-static" else peer_encoder()
        print(len(SemHash.from_records(texts, model=model).self_deduplicate().filtered))
    else:
        from sentence_transformers.util import paraphrase_mining

        print(len(paraphrase_mining(peer_encoder(), texts, top_k=20)))


if __name__ == "__main__":
    main(*sys.argv[1:])
