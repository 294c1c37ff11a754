"""Split a text as it was written into its title and its sentences, so that each can be weighed."""

import html
import re
import string
from typing import NamedTuple

from askonce.features.text.strings import encodable, normalise

READ_CHARACTERS = 10_000

_BLOCKS = "p|div|br|hr|li|ul|ol|tr|td|th|table|tbody|thead|h[1-6]|pre|blockquote|html|body|head"
_INLINE = "a|b|i|u|s|em|strong|span|font|code|img|sub|sup|small|center|meta|link|o:p"
# A text is HTML only if it closes a tag or has a <br>. A lone "<div>" may be the subject.
_IS_MARKUP = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})\s*>|<br\s*/?>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(style|script)\b[^<]*</\1>|<!(?:--|doctype)[^<>]*>", re.IGNORECASE)
_TAG = re.compile(rf"</?(?:({_BLOCKS})|{_INLINE})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_CODE_OR_TAG = re.compile(rf"(`[^`]{{1,200}}`)|{_TAG.pattern}", re.IGNORECASE)
_BROKEN_TAG = re.compile(r"<[a-z]+\s[^<>\n]*\n[^<>]*>", re.IGNORECASE)
_ABOUT_MARKUP = re.compile(
    r"\b(?:tags?|elements?|attributes?|x?html5?|css|markup)\b", re.IGNORECASE
)
_JIRA_MACRO = re.compile(r"\{(?:html|code|noformat|quote|panel|color)(?::[^{}\n]{0,80})?\}")
_ENTITY = re.compile(r"&#?\w+;")
_MARKS = f"[ {re.escape(string.punctuation)}]*+"
_PLACEHOLDER = re.compile(
    rf"((re|fwd?): )*{_MARKS}"
    rf"(no (subject|title|description|response)( provided)?|untitled|n/a|null)?{_MARKS}",
    re.IGNORECASE,
)
# Mail and HTML wrap a sentence at about 70 columns.
_WRAPPED = re.compile(r"(?<=[^\n]{50}[\w,])\n(?=[a-z])(?!at \S+\()")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.?!])\s+(?=[^a-z\s])|(?<=[?!])\s+(?=\w)|(?<=[。？！])")
# Most lines are one sentence, which this shows several times as fast.
_MAY_END_A_SENTENCE = re.compile(r"[.?!。？！].")


class Parts(NamedTuple):
    """With `is_titled`, the first is a line that stands above the others."""

    texts: tuple[str, ...]
    is_titled: bool


def parts_of(text: str) -> Parts:
    """Of its first `READ_CHARACTERS`, without markup or placeholders, and with numbers in digits.

    >>> parts_of("No. Really?\\n<p>Is <b>R&amp;D</b> open? Thanks!<br>-----</p>")
    Parts(texts=('No. Really?', 'Is R&D open?', 'Thanks!'), is_titled=True)
    >>> parts_of("(no subject)\\nWhat's <p> in two hundred words?")
    Parts(texts=("What's <p> in 200 words?",), is_titled=False)
    """
    from text_to_num import alpha2digit

    first, _, rest = encodable(as_seen(text)[:READ_CHARACTERS]).strip().partition("\n")
    lines = map(normalise, [first, *_WRAPPED.sub(" ", rest).splitlines()])
    kept = [line for line in lines if not _PLACEHOLDER.fullmatch(line)]
    kept = [alpha2digit(_THOUSANDS.sub("", line), "en") for line in kept]
    title = kept[:1] if len(kept) > 1 else []
    sentences = (at for line in kept[len(title) :] for at in _sentences(line) if at)
    return Parts((*title, *sentences), bool(title))


def as_seen(text: str) -> str:
    """What a reader sees of a text in HTML or in Jira's markup."""
    text = _JIRA_MACRO.sub("\n", text.replace("\r\n", "\n"))
    if _IS_MARKUP.search(text):
        text = _BROKEN_TAG.sub(lambda tag: tag[0].replace("\n", " "), _UNSEEN.sub("", text))
        text = "\n".join(map(_without_tags, text.split("\n")))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _sentences(line: str) -> list[str]:
    return _SENTENCE_END.split(line) if _MAY_END_A_SENTENCE.search(line) else [line]


def _without_tags(line: str) -> str:
    """Tags stay where they are the subject: in a code span, or in a plain line about markup."""
    if not line.lstrip().startswith("<") and _ABOUT_MARKUP.search(_TAG.sub(" ", line)):
        return line
    return _CODE_OR_TAG.sub(lambda found: found[1] or ("\n" if found[2] else ""), line)
