"""The whole of Quora Question Pairs, downloaded once into `data/`."""

import logging
import os
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from features.errors import InputError
from features.progress import report
from pipelines.datasets.formats import PARQUET_MAGIC
from pipelines.files import appearing_whole, check_writable

logger = logging.getLogger(__name__)

DOWNLOADED = Path("data/quora.parquet")
OFFICIAL = Path("data/quora_duplicate_questions.tsv")

_ON_THE_HUB = (
    "datasets/sentence-transformers/quora-duplicates/resolve/main/"
    "pair-class/train-00000-of-00001.parquet"
)
_TIMEOUT_SECONDS = 8


def local_copy() -> Path | None:
    """Our download, or Quora's own file if the user put it in `data/`."""
    return next((path for path in (DOWNLOADED, OFFICIAL) if path.is_file()), None)


def fetch() -> Path:
    """The local copy, downloaded first if there is none."""
    if copy := local_copy():
        return copy
    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co').rstrip('/')}/{_ON_THE_HUB}"
    check_writable(DOWNLOADED.parent, create=True)
    logger.info("Downloading Quora Question Pairs to %s", DOWNLOADED)
    try:
        content = b"".join(_blocks(url))
        # Parquet ends as it begins, so this catches a cut download and a portal's login page.
        if not (content.startswith(PARQUET_MAGIC) and content.endswith(PARQUET_MAGIC)):
            raise HTTPException("the answer is not a whole Parquet file")
    except (OSError, HTTPException) as error:
        raise InputError(
            f"Can't download the Quora pairs ({getattr(error, 'reason', error)}). Save {url} as "
            f"{DOWNLOADED}, or Quora's own file as {OFFICIAL}. Or use --data FILE or --data sample."
        ) from error
    with appearing_whole(DOWNLOADED) as partial:
        partial.write_bytes(content)
    return DOWNLOADED


def _blocks(url: str) -> Iterator[bytes]:
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        done, total = 0, int(response.headers.get("Content-Length", 0))
        while block := response.read(2**18):
            done += len(block)
            if total:
                report("Downloading", done, total)
            yield block
