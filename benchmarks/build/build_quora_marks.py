"""Rebuild the checksums by which a file is known to hold Quora's pairs.

python -m benchmarks.build.build_quora_marks DATA
"""

import sys
from collections import Counter

import numpy as np

from askonce.pipelines.datasets.origin import MARKS_FILE, marks_of
from benchmarks.data import read_pairs

if __name__ == "__main__":
    counts = Counter(read_pairs(sys.argv[1], "quora").keys.flat)
    np.save(MARKS_FILE, np.unique(marks_of(key for key, _ in counts.most_common(1000))))
