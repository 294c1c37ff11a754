"""Where the shipped weights are, and the encoder that they were fitted with."""

from pathlib import Path

from askonce.features.encoders.loading import open_encoder
from askonce.features.encoders.sentence_encoder import SentenceEncoder
from askonce.features.errors import DownloadError

SHIPPED = Path(__file__).with_name("weights")


def checked_encoder(expected: dict[str, str]) -> SentenceEncoder:
    """The encoder that shipped weights were fitted with, to the byte."""
    encoder = open_encoder(expected["name"])
    if encoder.fingerprint != expected["sha256"]:
        raise DownloadError(
            f"This copy of {expected['name']} is not the one that askonce was trained with: its "
            "hash differs. Delete its folder in ~/.cache/huggingface/hub, and run again."
        )
    return encoder
