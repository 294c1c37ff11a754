"""The two ways to cut a text into words: our own, and NLTK's for the papers' recipe."""

from collections.abc import Callable
from functools import cache
from typing import Any

from askonce.features.errors import check_choice
from askonce.features.text.strings import tokens


def treebank_tokens(text: str) -> list[str]:
    """Lower-cased Penn Treebank tokens.

    >>> treebank_tokens("I can't pay. What's e-mail?")
    ['i', 'ca', "n't", 'pay', '.', 'what', "'s", 'e-mail', '?']
    """
    sentences, words = _nltk_tokenizers()
    parts = sentences.tokenize(text.replace("’", "'"))
    return [word.lower() for sentence in parts for word in words.tokenize(sentence)]


_TOKENIZERS = {"plain": tokens, "treebank": treebank_tokens}


def tokenizer_named(name: str) -> Callable[[str], list[str]]:
    check_choice("tokenizer", name, _TOKENIZERS)
    return _TOKENIZERS[name]


@cache
def _nltk_tokenizers() -> tuple[Any, Any]:
    """What `word_tokenize` uses, but for its list of abbreviations, which is a download."""
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    return PunktSentenceTokenizer(), NLTKWordTokenizer()
