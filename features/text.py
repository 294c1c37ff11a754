"""The one normaliser and tokenizer, and the shape in which pairs of texts travel."""

import unicodedata
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from features.errors import InputError

Pairs = NDArray[np.object_]
"""An array of strings with one row a pair and two columns."""

MAX_WORDS = 300
MAX_CHARACTERS = 3000

# `regex` rather than `re`, whose \w cuts Hindi or Thai words apart at each vowel sign.
_TOKEN = regex.compile(r"\w+|(?<=\w)'\w+|[^\w\s]")
_PLAIN_MARKS = str.maketrans(
    {
        **dict.fromkeys("‘’‚", "'"),
        **dict.fromkeys("“”„", '"'),
        **dict.fromkeys("‐‑–—", "-"),
        **dict.fromkeys("\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}", ""),
        "…": "...",
    }
)
_TREEBANK_BRACKET = regex.compile(r"-[LR][RSC]B-")
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def normalise(text: str) -> str:
    """Undo what keyboards and editors vary: Unicode form, typographic marks and white space.

    >>> normalise(" What’s  “NFC”… ")
    'What\\'s "NFC"...'
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAIN_MARKS))
    return " ".join(text.split())


def encodable(text: str) -> str:
    """Put "?" for half of a surrogate pair, which tokenizers, SQLite and files all refuse."""
    return text.encode(errors="replace").decode()


def leading_part(text: str) -> str:
    """The part of a text that is scored: WMD and the partial ratios cost more than its square."""
    if len(text) <= 2 * MAX_WORDS:
        return text
    return " ".join(text[:MAX_CHARACTERS].split(" ")[:MAX_WORDS])


def tokens(text: str) -> list[str]:
    """Lower-cased words and punctuation marks.

    >>> tokens("What’s C++?")
    ['what', "'s", 'c', '+', '+', '?']
    """
    return _TOKEN.findall(text.lower().replace("’", "'"))


def content_words(text: str) -> list[str]:
    """The tokens other than punctuation and stop words.

    >>> content_words("What's the best way to learn Python 3?")
    ['best', 'way', 'learn', 'python', '3']
    """
    return [word for word in tokens(text) if word[0].isalnum() and word not in ENGLISH_STOP_WORDS]


def loose_key(text: str) -> str:
    """What two spellings of one question share: its letters and digits, in lower case.

    >>> loose_key("Why ca n't I -LRB- 19 -RRB- vote ?") == loose_key("why can't I (19) vote?")
    True
    """
    text = normalise(text)
    return _NOT_LETTER_OR_DIGIT.sub("", _TREEBANK_BRACKET.sub("", text).lower()) or text


def pair_hashes(keys: Pairs) -> NDArray[np.uint64]:
    """A number for each pair of loose keys, the same in either order. Models' files store these.

    >>> pair_hashes(np.array([("why", "how"), ("how", "why")], dtype=object)).tolist()
    [14471055158020940260, 14471055158020940260]
    """
    joined = ("\n".join(sorted(pair)).encode(errors="replace") for pair in keys.tolist())
    return np.frombuffer(b"".join(blake2b(each, digest_size=8).digest() for each in joined), "<u8")


def as_pairs(X: Any) -> Pairs:
    """Take a DataFrame, an array or a list of pairs. A missing value is an empty text."""
    table = np.array(X, dtype=object)
    if table.shape == (0,):
        table = table.reshape(0, 2)
    if table.ndim != 2 or table.shape[1] != 2:
        raise InputError(
            f"Expected two columns of text, such as [(a, b)], but got the shape {table.shape}."
        )
    table[pd.isna(table)] = ""
    return map_texts(str, table)


def map_texts(function: Callable[[str], Any], texts: NDArray[np.object_]) -> NDArray[np.object_]:
    """Apply a function to each text of an array of any shape."""
    return np.frompyfunc(function, 1, 1)(texts)


def distinct_texts(pairs: Pairs) -> tuple[list[str], NDArray[np.intp]]:
    """Each text once, and the pairs as positions in that list."""
    # Not pandas.factorize, which takes a string to end at its first NUL.
    positions: dict[str, int] = {}
    codes = [positions.setdefault(text, len(positions)) for text in pairs.ravel().tolist()]
    return list(positions), np.array(codes, dtype=np.intp).reshape(-1, 2)
