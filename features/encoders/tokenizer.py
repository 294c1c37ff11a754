"""A pretrained encoder's own tokenizer."""

from typing import Any


def word_piece_tokenizer(stored: str, max_tokens: int) -> Any:
    """From a tokenizer's JSON: one that cuts at `max_tokens` and does not pad."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(stored)
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    # A "[SEP]" that someone typed is text.
    tokenizer.encode_special_tokens = True
    return tokenizer
