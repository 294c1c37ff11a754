"""Take from an export's texts what makes unlike rows look alike: markup, templates, signatures."""

import hashlib
import html
import re
import string
from collections import Counter
from collections.abc import Collection, Iterable

from askonce.features.text.boilerplate import without_boilerplate
from askonce.features.text.strings import normalise

_BLOCKS = "p|div|br|hr|li|ul|ol|tr|td|th|table|tbody|thead|h[1-6]|pre|blockquote|html|body|head"
_INLINE = "a|b|i|u|s|em|strong|span|font|code|img|sub|sup|small|center|meta|link|o:p"
# A lone "<div>" is what a question is about. Markup closes a tag, or breaks a line.
_IS_MARKUP = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})\s*>|<br\s*/?>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(style|script)\b[^<]*</\1>|<!(?:--|doctype)[^<>]*>", re.IGNORECASE)
_TAG = re.compile(rf"</?(?:({_BLOCKS})|{_INLINE})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_CODE_OR_TAG = re.compile(rf"(`[^`]{{1,200}}`)|{_TAG.pattern}", re.IGNORECASE)
_ABOUT_MARKUP = re.compile(
    r"\b(?:tags?|elements?|attributes?|x?html5?|css|markup)\b", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w+;")
_MARKS = f"[ {re.escape(string.punctuation)}]*+"
_PLACEHOLDER = re.compile(
    rf"((re|fwd?): )*{_MARKS}"
    rf"(no (subject|title|description|response)( provided)?|untitled|n/a|null)?{_MARKS}",
    re.IGNORECASE,
)

_TEMPLATE_ROWS = 5
_TEMPLATE_SHARE = 0.02
_TEMPLATE_ROWS_IF_MOST = 3


def lines_of(text: str) -> tuple[str, ...]:
    """A text's normalised lines, without HTML, boilerplate, rules and placeholders.

    >>> lines_of("(no subject)\\n<p>Is <b>R&amp;D</b> open?<br>-----</p>"), lines_of("What's <p>?")
    (('Is R&D open?',), ("What's <p>?",))
    """
    if _IS_MARKUP.search(text):
        text = "\n".join(map(_without_tags, _UNSEEN.sub("", text).split("\n")))
    text = without_boilerplate(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    lines = filter(None, map(normalise, text.splitlines()))
    return tuple(line for line in lines if not _PLACEHOLDER.fullmatch(line))


def _without_tags(line: str) -> str:
    """Tags stay where they are the subject: in a code span, or in a plain line about markup."""
    if not line.lstrip().startswith("<") and _ABOUT_MARKUP.search(_TAG.sub(" ", line)):
        return line
    return _CODE_OR_TAG.sub(lambda found: found[1] or ("\n" if found[2] else ""), line)


def template_lines(rows: Iterable[tuple[str, ...]]) -> dict[str, int]:
    """The lines that many different rows share, in lower case, with their counts."""
    distinct = {frozenset(map(str.casefold, lines)) for lines in rows if lines}
    counts = Counter(line for lines in distinct if len(lines) > 1 for line in lines)
    many = max(_TEMPLATE_ROWS, _TEMPLATE_SHARE * len(distinct))
    most = max(_TEMPLATE_ROWS_IF_MOST, len(distinct) / 2)
    return {line: count for line, count in counts.items() if count >= min(many, most)}


def without_templates(lines: tuple[str, ...], templates: dict[str, int]) -> str:
    """The row's own lines. A row that has none keeps its rarest, which may be a common question."""
    counts = [templates.get(line.casefold(), 0) for line in lines]
    rarest = min(counts, default=0)
    return "\n".join(line for line, count in zip(lines, counts, strict=True) if count == rarest)


def copy_key(text: str) -> str:
    """Equal for exact copies, which may differ in case, line breaks and their end punctuation.

    >>> copy_key("Is C#\\nfast ?") == copy_key("is c# fast") != copy_key("Is C fast?")
    True
    """
    return text.casefold().replace("\n", " ").strip("?!.' ")


def key_hash(key: str) -> bytes:
    """What an index stores of a `copy_key`. Sorting by it also draws a collection's sample."""
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=16).digest()


def first_of_each(texts: Collection[str]) -> dict[str, str]:
    """One spelling for each key but the empty one, in an order that owes nothing to the rows'."""
    spellings = {copy_key(text): text for text in sorted(set(texts), reverse=True)}
    return {key: spellings[key] for key in sorted(spellings) if key}
