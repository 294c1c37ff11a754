"""`predict` on one worker and on two, each held to one core, as whole commands.

python -m benchmarks.cluster_speed pairs.tsv.gz MODEL
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.local_cluster import local_cluster
from benchmarks.process import askonce


def main(pairs: str, model: str) -> None:
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        out = str(Path(folder, "scored.parquet"))
        for workers in (1, 2):
            with local_cluster(workers, pin=True) as cluster:
                measured = askonce(
                    "predict", model, pairs, "-o", out, "--scheduler", cluster.address
                )
            seconds.append(measured.seconds)
            print(f"{workers} workers: {measured}", flush=True)
    print(f"{seconds[0] / seconds[1]:.2f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
