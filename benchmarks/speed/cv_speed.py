"""`--cv 5` beside one split, for the seven classifiers on one feature set.

python -m benchmarks.speed.cv_speed DATA
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.process import askonce

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        data = str(Path(sys.argv[1], "other/covid_pairs_en.csv"))
        command = "run", "--model", "*_word_tfidf", "--data", data, "--out", out
        one, five = (askonce(*command, *flags).seconds for flags in ([], ["--cv", "5"]))
    print(f"one split: {one:.1f} s; five folds: {five:.1f} s, {five / one:.2f} times")
