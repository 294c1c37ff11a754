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
DEBERTA_V3 = {
    "relative_attention": True,
    "position_biased_input": False,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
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


def save_random_sentence_encoder(folder: Path, texts: Iterable[str], width: int = 16) -> str:
    """An ONNX encoder that gives each of these texts' words a random vector."""
    import onnx
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    tokenizer = Tokenizer(models.WordLevel(vocabulary := _vocabulary(texts), unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", None, [("[CLS]", 2)])
    table = np.random.default_rng(0).normal(size=(len(vocabulary), width)).astype(np.float32)
    network = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["": 14]>
        lookup (int64[batch, length] input_ids) => (float[batch, length, width] states) {
            states = Gather(table, input_ids)
        }"""
    )
    network.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    onnx.save(network, folder / "model.onnx")
    return str(folder)


def save_random_encoder(folder: Path, texts: Iterable[str], family: str = "bert", **sizes) -> str:
    """An untrained encoder, of base size unless told otherwise, that knows these texts' words."""
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    vocabulary = _vocabulary(texts)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    if sizes:
        sizes["vocab_size"] = len(vocabulary)
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    return str(folder)


def _vocabulary(texts: Iterable[str]) -> dict[str, int]:
    from tokenizers.pre_tokenizers import BertPreTokenizer

    split = BertPreTokenizer().pre_tokenize_str
    words = sorted({word for text in texts for word, _ in split(text.lower())})
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return {word: at for at, word in enumerate([*special, *words])}
