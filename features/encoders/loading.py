"""Open a sentence encoder from the Hugging Face hub, from a folder, or from memory."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from askonce.features.encoders.hub import fetch
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.errors import DownloadError, first_line, setting

EncoderSource = str | Path | SentenceEncoder

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class CarriesEncoder:
    """For estimators that open `encoder_` from a source: a pickle holds the encoder, not a path."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        return state | {"encoder": state.get("encoder_", state["encoder"])}


def open_encoder(source: EncoderSource = DEFAULT_ENCODER) -> SentenceEncoder:
    """The encoder in a folder of this name, else the hub's, which is downloaded once."""
    if isinstance(source, SentenceEncoder):
        return source
    folder = Path(str(source))
    try:
        if not folder.is_dir():
            return _from_hub(str(source))
        network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
        if network is None:
            raise ValueError("it has no model.onnx")
        return _read(folder.resolve().name, network, folder / _TOKENIZER)
    except Exception as error:  # The hub, tokenizers and ONNX Runtime each have their own errors.
        raise DownloadError(
            f"Can't load the encoder {source}: {first_line(error)}. With no network, run this once "
            "on a machine that has one, and copy its ~/.cache/huggingface here. A model also takes "
            f"{setting('encoder', 'FOLDER')}, with {_TOKENIZER} and {_NETWORKS[0]} or "
            f"{_NETWORKS[-1]}."
        ) from error


@lru_cache(maxsize=2)
def _from_hub(name: str) -> SentenceEncoder:
    if name == DEFAULT_ENCODER:
        # The shipped weights suit its int8 file only, whichever others are on this machine.
        files = [fetch(name, at, revision=_DEFAULT_REVISION) for at in (_NETWORKS[0], _TOKENIZER)]
    else:
        files = [fetch(name, *_NETWORKS), fetch(name, _TOKENIZER)]
    return _read(name.rpartition("/")[2], *files)


def _read(name: str, network: Path, tokenizer: Path) -> SentenceEncoder:
    encoder = SentenceEncoder(name, network.read_bytes(), tokenizer.read_text(encoding="utf-8"))
    if not encoder.width:  # This runs the network, so a wrong file fails here too.
        raise ValueError("it gives empty vectors")
    return encoder
