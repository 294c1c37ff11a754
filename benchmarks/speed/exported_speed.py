"""A run's network under torch and once exported, on its own test pairs and one thread.

python -m benchmarks.speed.exported_speed RUN [PAIRS]
"""

import sys
import tempfile
import time
from pathlib import Path

import askonce
from askonce.pipelines.artifacts.loading import load_model

WARM_UP_PAIRS = 64


def main(folder: str, count: str = "10000") -> None:
    trained, run = load_model(folder)
    pairs, labels = (each[: int(count)] for each in run.test_pairs())
    with tempfile.TemporaryDirectory() as out:
        askonce.export(folder, path := Path(out, "exported.joblib"))
        exported = askonce.load(path)
        print(f"{exported.estimator_.precision}, {path.stat().st_size / 1e6:.0f} MB")
    trained.estimator_.set_params(n_jobs=1, device="cpu")
    exported.estimator_.reader.n_jobs = 1
    rates = []
    for name, model in {"torch": trained, "exported": exported}.items():
        model.predict(pairs[:WARM_UP_PAIRS])
        start = time.perf_counter()
        accuracy = model.score(pairs, labels)
        rates.append(len(pairs) / (time.perf_counter() - start))
        print(f"{name:9}accuracy {accuracy:.4f}, {rates[-1]:,.0f} pairs a second", flush=True)
    print(f"{rates[1] / rates[0]:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
