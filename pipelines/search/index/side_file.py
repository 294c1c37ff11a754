"""An index's search structure on disk: rebuildable, memory-mapped, and stamped with a revision.

The file is a line of JSON and then the bytes of the arrays that it lists. Arrow or SciPy would
take longer to import than a query takes.
"""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from askonce.features.collection.search import Positions, TermSearch, VectorSearch, import_faiss
from askonce.features.collection.summary import Summary
from askonce.features.collection.terms import N_TERMS
from askonce.features.errors import InputError
from askonce.features.files import atomic_write
from askonce.features.text.completion import Vocabulary
from askonce.logs import get_logger

logger = get_logger(__name__)

# Raise it when a change to the terms, the summary or the layout makes older side files wrong.
_LAYOUT = 4
_HEADER_BYTES = 4096
_ALIGNMENT = 64
_POSTING_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Segment:
    """A search over some of an index's texts, whose numbers are given by position."""

    numbers: Positions
    by_vector: VectorSearch
    vocabulary: Callable[[], Vocabulary]
    """Few queries need it, so it may be made on use."""
    by_terms: TermSearch | None = None
    mapped: Any = None
    """FAISS reads this memory without owning it."""


@dataclass(frozen=True)
class SideFile:
    """All the texts of one revision."""

    revision: str
    segment: Segment
    summary: Summary


def side_path(index: Path) -> Path:
    return index.with_name(f"{index.name}.search")


def write_side_file(side: SideFile, index: Path) -> None:
    """Failing to write it costs only time."""
    segment, summary = side.segment, asdict(side.summary)
    arrays = {
        "numbers": segment.numbers,
        "faiss": import_faiss().serialize_index(segment.by_vector.index),
        **vars(segment.vocabulary()),
        "centre": summary.pop("centre"),
        "summary": np.array(list(summary.values())),
    }
    if segment.by_terms:
        arrays |= {part: getattr(segment.by_terms.postings, part) for part in _POSTING_PARTS}
    header = {
        "layout": _LAYOUT,
        "revision": side.revision,
        "arrays": {
            name: (at.dtype.str, len(at), _checksum(name, at)) for name, at in arrays.items()
        },
    }
    try:
        with atomic_write(side_path(index)) as unfinished, unfinished.open("wb") as file:
            file.write(json.dumps(header).encode().ljust(_HEADER_BYTES))
            for array in arrays.values():
                file.write(bytes(-file.tell() % _ALIGNMENT))
                file.write(array)
    except InputError as error:
        # Another writer has tidied up meanwhile, and builds its own.
        if not isinstance(error.__cause__, FileNotFoundError):
            logger.warning("%s Queries will be slow to start.", error)


def read_side_file(index: Path) -> SideFile | None:
    """None where the file is missing, damaged or of another layout."""
    try:
        # Windows would let no writer replace a file that some reader has mapped.
        read: Any = np.fromfile if os.name == "nt" else partial(np.memmap, mode="r")
        content = np.asarray(read(side_path(index), np.uint8))
        header, arrays, start = json.loads(content[:_HEADER_BYTES].tobytes()), {}, _HEADER_BYTES
        if header["layout"] != _LAYOUT:
            return None
        for name, (kind, count, checksum) in header["arrays"].items():
            start += -start % _ALIGNMENT
            arrays[name] = np.frombuffer(content, kind, count, start)
            start += arrays[name].nbytes
            if _checksum(name, arrays[name]) != checksum:
                return None
        summary = Summary(arrays["centre"], *arrays["summary"].tolist())
        return SideFile(header["revision"], _segment_of(arrays), summary)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return None


def side_revision(index: Path) -> str:
    """From the header alone. Nothing, where there is no side file of this layout."""
    with suppress(OSError, ValueError, KeyError, TypeError), side_path(index).open("rb") as file:
        header = json.loads(file.read(_HEADER_BYTES))
        return str(header["revision"]) if header["layout"] == _LAYOUT else ""
    return ""


def remove_unfinished(index: Path) -> None:
    """What a process that was killed while it wrote a side file has left."""
    for path in index.parent.glob(".partial-*.search"):
        with suppress(OSError):
            path.unlink()


def _checksum(name: str, array: Any) -> int:
    return zlib.crc32(array, zlib.crc32(f"{name} {array.dtype.str}".encode()))


def _segment_of(arrays: dict[str, Any]) -> Segment:
    faiss, mapped, by_terms = import_faiss(), arrays["faiss"], None
    vectors = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(mapped), mapped.size))
    if "indptr" in arrays:
        from scipy.sparse import csr_matrix

        parts = tuple(arrays[part] for part in _POSTING_PARTS)
        by_terms = TermSearch(csr_matrix(parts, (N_TERMS, vectors.ntotal)))
    vocabulary = partial(Vocabulary, arrays["phrases"], arrays["counts"])
    return Segment(arrays["numbers"], VectorSearch(vectors), vocabulary, by_terms, mapped)
