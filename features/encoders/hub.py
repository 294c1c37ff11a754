"""Files of pretrained models: from the Hugging Face hub, and converted for ONNX Runtime."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from askonce.features.encoders.cache import cache_folder
from askonce.features.errors import InputError
from askonce.features.files import atomic_write
from askonce.logs import get_logger

logger = get_logger(__name__)


def fetch(name: str, *files: str, revision: str | None = None) -> Path:
    """The first of these files that is on this machine, else the first that the hub has."""
    for file in files:
        if copy := _cached(name, file, revision):
            return copy
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for file in files:
        logger.info("Downloading %s of %s", file, name)
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError(f"it has no {files[-1]}")


def converted(key: str, convert: Callable[[], bytes]) -> bytes:
    """`convert()`, kept in the cache under its own hash, by which a damaged copy is told."""
    folder, stem = cache_folder(), f"network-{_digest(key.encode())}"
    for path in folder.glob(f"{stem}-*.onnx"):
        if path.stem.endswith(_digest(network := path.read_bytes())):
            return network
    network = convert()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with atomic_write(folder / f"{stem}-{_digest(network)}.onnx") as partial:
            partial.write_bytes(network)
    except (OSError, InputError) as error:
        logger.warning("The converted network can't be kept for the next run: %s", error)
    return network


def _cached(name: str, file: str, revision: str | None) -> Path | None:
    if revision:
        # The cache's documented layout. The hub's own look-up takes longer to import than a query.
        from huggingface_hub.constants import HF_HUB_CACHE

        path = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision, file)
        return path if path.is_file() else None
    from huggingface_hub import try_to_load_from_cache

    return Path(copy) if isinstance(copy := try_to_load_from_cache(name, file), str) else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
