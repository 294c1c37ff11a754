"""Time and memory of `xgb_char_tfidf` from file to table, beside paper A's recipe.

python -m benchmarks.speed.main_job pairs.tsv.gz
"""

import json
import sys
import tempfile

from benchmarks.process import askonce

RECIPES = {
    "default": [],
    "paper, hist trees": ["--set", "recipe=paper", "--set", "tree_method=hist"],
    "paper, exact trees": ["--set", "recipe=paper"],
}


def main(path: str) -> None:
    ours = None
    with tempfile.TemporaryDirectory() as out:
        job = ["run", "--model", "xgb_char_tfidf", "--data", path, "--out", out, "--json"]
        for name, flags in RECIPES.items():
            measured = askonce(*job, *flags)
            ours = ours or measured
            (row,) = json.loads(measured.output)
            print(
                f"{name:20} accuracy {row['accuracy']:.4f}, macro F1 {row['f1_macro']:.4f}, "
                f"{measured}, {measured.seconds / ours.seconds:.1f} times the default's time",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
