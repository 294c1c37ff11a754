"""Kill 100 writes at random moments. The index must then be whole, and as before or as after.

python -m benchmarks.quality.index_kills DATA

The writes are an add, a sync, and the migration of a format 1 index. Needs `os.fork`.
"""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from askonce import QuestionIndex
from benchmarks.data import quora_questions

FORMAT_1 = Path(__file__).parents[2] / "tests/fixtures/indexes/format1.db"
KILLS = 100


def write_in_a_child(write: Callable, source: Path, copy: Path, seconds: float | None) -> bool:
    """Whether the kill came before the write's end."""
    copy.parent.mkdir()
    shutil.copy(source, copy)
    if not (child := os.fork()):
        write(QuestionIndex(copy))
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    return bool(os.waitpid(child, 0)[1])


def main(folder: str) -> None:
    table = pd.DataFrame({"id": range(2400), "text": quora_questions(folder, 2400), "state": "new"})
    generator, outcomes = np.random.default_rng(0), Counter()
    with tempfile.TemporaryDirectory() as work:
        QuestionIndex(start := Path(work, "start.db")).add(table[:900])
        writes = [
            ("add", start, lambda index: index.add(table[800:])),
            ("sync", start, lambda index: index.sync(table[300:])),
            ("migration", FORMAT_1, lambda index: index.add(table)),
        ]
        for name, source, write in writes:
            # The first write fills the vector cache, so that the kills fall on the writing.
            for turn in ("warm", "timed"):
                began, done = time.perf_counter(), Path(work, name + turn, "index.db")
                write_in_a_child(write, source, done, None)
            seconds = time.perf_counter() - began
            states = {"before": QuestionIndex(source).rows(), "after": QuestionIndex(done).rows()}
            kills = 0
            while kills < KILLS / len(writes):
                copy = Path(work, "killed", "index.db")
                if write_in_a_child(write, source, copy, generator.uniform(0, seconds)):
                    (index := QuestionIndex(copy)).check()
                    same = [state for state, rows in states.items() if rows.equals(index.rows())]
                    outcomes[f"{name}: {same[0] if same else 'NEITHER'}"] += 1
                    kills += 1
                shutil.rmtree(copy.parent)
    print(dict(outcomes))
    sys.exit(any("NEITHER" in outcome for outcome in outcomes))


if __name__ == "__main__":
    # A forked child has none of its parent's threads, and OpenMP would wait for them.
    os.environ["OMP_NUM_THREADS"] = "1"
    main(*sys.argv[1:])
