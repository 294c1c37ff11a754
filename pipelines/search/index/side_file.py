"""An index's search structure on disk: rebuildable, memory-mapped, and stamped with a revision."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from askonce.features.collection.search import TextSearch
from askonce.features.collection.signals import Positions
from askonce.features.collection.terms import N_TERMS
from askonce.features.errors import InputError
from askonce.features.files import atomic_write
from askonce.features.openmp import avoid_openmp_clash
from askonce.logs import get_logger

logger = get_logger(__name__)

# Raise it when a change to the terms or to the layout makes older side files wrong.
_LAYOUT = b"1"


@dataclass(frozen=True)
class Segment:
    """A search over some of an index's texts, whose numbers are given by position."""

    revision: str
    numbers: Positions
    search: TextSearch
    mapped: Any = None
    """FAISS reads this memory without owning it."""


def side_path(index: Path) -> Path:
    return index.with_name(f"{index.name}.search")


def write_segment(segment: Segment, index: Path) -> None:
    """An Arrow file of one row, with each array in a cell. Failing to write it costs only time."""
    import faiss

    postings = segment.search.postings
    arrays = {
        "numbers": segment.numbers,
        "faiss": faiss.serialize_index(segment.search.vectors),
        **{part: getattr(postings, part) for part in ("data", "indices", "indptr")},
    }
    cells = {name: pa.LargeListArray.from_arrays([0, len(at)], at) for name, at in arrays.items()}
    table = pa.table(cells, metadata={"revision": segment.revision, "layout": _LAYOUT})
    try:
        with (
            atomic_write(side_path(index)) as partial,
            pa.ipc.new_file(str(partial), table.schema) as writer,
        ):
            writer.write_table(table)
    except InputError as error:
        logger.warning("%s Queries will be slow to start.", error)


def read_segment(index: Path) -> Segment | None:
    """None where the file is missing, cut short or of another layout."""
    avoid_openmp_clash("faiss")
    import faiss

    try:
        table = pa.ipc.open_file(pa.memory_map(str(side_path(index)))).read_all()
        if table.schema.metadata[b"layout"] != _LAYOUT:
            return None
        arrays = {name: table[name].chunk(0).values.to_numpy() for name in table.column_names}
        mapped = arrays["faiss"]
        vectors = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(mapped), mapped.size))
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        search = TextSearch(vectors, sparse.csr_matrix(parts, (N_TERMS, vectors.ntotal)))
        revision = table.schema.metadata[b"revision"].decode()
        return Segment(revision, np.asarray(arrays["numbers"]), search, mapped)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, pa.ArrowException):
        return None
