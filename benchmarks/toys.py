"""Random encoders and a made-up task, for checks that must run with no download."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}

_FILLERS = ("why", "is", "the", "old", "door", "so", "very", "bright", "here", "today")


def colour_task(count: int, seed: int = 0, most_fillers: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """Pairs that are duplicates when they name the same colour: one question alone says nothing."""
    generator = np.random.default_rng(seed)
    colours = generator.choice(["green", "brown"], (count, 2))

    def question(colour: str) -> str:
        fillers = generator.choice(_FILLERS, generator.integers(2, most_fillers + 1))
        return " ".join(generator.permutation([colour, *fillers]))

    pairs = np.array([[question(a), question(b)] for a, b in colours], dtype=object)
    return pairs, (colours[:, 0] == colours[:, 1]).astype(int)


def save_random_encoder(folder: Path, texts: Iterable[str], family: str = "bert", **sizes) -> str:
    """An untrained encoder, of base size unless told otherwise, that knows these texts' words."""
    import torch
    from tokenizers.pre_tokenizers import BertPreTokenizer
    from transformers import AutoConfig, AutoModel, BertTokenizer

    split = BertPreTokenizer().pre_tokenize_str
    words = sorted({word for text in texts for word, _ in split(text.lower())})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder)
    if sizes:
        sizes["vocab_size"] = len(vocabulary)
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    return str(folder)
