"""Paper A's 28 rows in one run: the table, its time and memory, and the rows under the paper's.

python -m benchmarks.quality.classical_table pairs.tsv.gz EMPTY_FOLDER
"""

import json
import sys

from benchmarks.process import askonce


def main(path: str, out: str) -> None:
    measured = askonce("run", "--model", "classical", "--data", path, "--out", out, "--json")
    rows = json.loads(measured.output)
    behind = [row["model"] for row in rows if row["accuracy"] < row["published_accuracy"]]
    print(askonce("compare", out, "--format", "md").output)
    print(f"{len(rows)} rows in {measured}. Under the published accuracy: {behind or 'none'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
