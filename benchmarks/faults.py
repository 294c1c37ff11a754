"""Damage a file as a failing disk or a broken copy would."""

from pathlib import Path

import numpy as np


def damage(path: Path, generator: np.random.Generator) -> None:
    """Cut up to 500 bytes off its end, or overwrite as many with zeros or with noise."""
    content, size = bytearray(path.read_bytes()), int(generator.integers(1, 501))
    start, way = int(generator.integers(len(content) - size)), generator.integers(5)
    if way:
        content[start : start + size] = generator.bytes(size) if way % 2 else bytes(size)
    path.write_bytes(content if way else content[:-size])
