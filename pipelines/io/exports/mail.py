"""An mbox or some .eml files as a table, a message at a time. Attachments are passed over."""

import codecs
import email
import email.policy
import email.utils
import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from email.message import Message
from itertools import pairwise

import pandas as pd

from askonce.errors import DataError
from askonce.features.text.strings import encodable
from askonce.pipelines.io.exports.subjects import thread_of
from askonce.pipelines.io.tables.delimited import MAX_CELL_CHARACTERS, text_encoding
from askonce.pipelines.io.tables.formats import streamed_table
from askonce.pipelines.io.tables.unpack import InputFile

# `mailbox` takes any line that starts with "From " for a new message, and reads no stream.
_ENVELOPE = (
    r"From (?:[^\n]{0,200}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [^\n]{0,20}\d:\d\d[^\n]{0,40}"
    r"|(?:-|MAILER-DAEMON|\S{1,100}@\S{1,100})? *\r?)\n[\w-]{1,80}:"
)
_NEXT_MESSAGE = re.compile(rf"\n{_ENVELOPE}".encode())
_LONGEST_ENVELOPE = 500
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")
_HEADER_BLOCK = re.compile(r"(?:[\w-]{1,80}:.*\n(?:[ \t].*\n)*+)++\r?\n")
_BLOCKS = "p, div, br, hr, li, tr, td, th, pre, blockquote, h1, h2, h3, h4, h5, h6"
# Both parsers take quadratic time on what is longer.
_HEADER_CHARACTERS, _MOST_TAGS = 5000, 20_000


def is_mail(file: InputFile) -> bool:
    return file.extension == ".mbox" or _has_envelope(file) or _is_one_message(file)


def _has_envelope(file: InputFile) -> bool:
    return bool(re.match(_ENVELOPE, re.sub("\r\n?", "\n", file.first_text.lstrip(), count=1)))


def _is_one_message(file: InputFile) -> bool:
    block = _HEADER_BLOCK.match(file.first_text)
    names = set(re.findall(r"(?m)^([\w-]+):", block[0].lower())) if block else set()
    return file.extension == ".eml" or names >= {"from", "message-id"}


def messages_in(file: InputFile) -> Iterator[bytes]:
    """Of an mbox, or the one of an .eml file."""
    if _is_one_message(file):
        yield file.content()
        return
    if not _has_envelope(file):
        raise DataError("it is no mbox, which starts with a line such as 'From a@example.com …'.")
    blocks, pending = file.blocks(), bytearray()
    if (encoding := text_encoding(file.head, file.options)) == "utf-16":
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
    if "\n" not in file.first_text:
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    for block in blocks:
        searched = max(len(pending) - _LONGEST_ENVELOPE, 0)
        pending += block if pending else block.removeprefix(codecs.BOM_UTF8).lstrip()
        starts = [0, *(found.start() + 1 for found in _NEXT_MESSAGE.finditer(pending, searched))]
        yield from (_ESCAPED_FROM.sub(rb"\n\1", pending[a:b]) for a, b in pairwise(starts))
        del pending[: starts[-1]]
    yield _ESCAPED_FROM.sub(rb"\n\1", pending)


def mail_table(messages: Iterable[bytes], encoding: str) -> pd.DataFrame:
    """`text` is the subject and the body. `encoding` is for a message that names none.

    A message that is filed twice counts once.
    """
    texts: dict[str, str] = {}
    references: list[str] = []

    def headers() -> Iterator[dict[str, str]]:
        for number, content in enumerate(messages, start=1):
            try:
                record, text, earlier = _parsed(content, encoding)
            except (RecursionError, ValueError, LookupError, TypeError) as error:
                raise DataError(f"message {number} can't be read ({error}).") from error
            id = record["message_id"]
            if not id or texts.get(id, text) != text:
                written = f"{record['from']} {record['date']} {text}".encode()
                id = record["message_id"] = id + hashlib.sha256(written).hexdigest()[:16]
            if id not in texts:
                texts[id] = text
                references.append(earlier)
                yield record

    table = streamed_table(headers())
    return table.assign(
        replies_to_message=_replied_to(table, references),
        # `Rows.texts` holds these very strings, and not copies of them.
        text=pd.Series(list(texts.values()), table.index, dtype=object),
    )


def _parsed(content: bytes, encoding: str) -> tuple[dict[str, str], str, str]:
    """A message's columns, its text, and the ids of the messages that it follows."""
    message = email.message_from_bytes(content.removeprefix(codecs.BOM_UTF8).lstrip())
    raw = {name.lower(): str(value) for name, value in message.raw_items()}
    if not raw:
        raise ValueError("it has no header")

    def header(name: str) -> str:
        value = " ".join(raw.get(name, "")[:_HEADER_CHARACTERS].split())
        value = value.encode(errors="surrogateescape").decode(encoding, errors="replace")
        if "=?" in value:
            value = " ".join(email.policy.default.header_factory("subject", value).split())
        return encodable(value)

    record = {
        "message_id": header("message-id"),
        "date": _iso_date(header("date")),
        "from": header("from"),
        "to": header("to"),
        "subject": header("subject"),
        **({"labels": header("x-gmail-labels")} if "x-gmail-labels" in raw else {}),
    }
    text = encodable(f"{record['subject']}\n{_body(message, encoding)}".strip())
    return record, text[:MAX_CELL_CHARACTERS], header("references") + header("in-reply-to")


def _iso_date(written: str) -> str:
    try:
        date = email.utils.parsedate_to_datetime(written)
    except (ValueError, OverflowError):
        return ""
    return date.replace(tzinfo=date.tzinfo or UTC).isoformat()


def _body(part: Message, encoding: str) -> str:
    """Quoted and forwarded text stays, since the question may be in it."""
    if isinstance(inside := part.get_payload(), list):
        parts = (each for each in inside if isinstance(each, Message))
        bodies = filter(None, (_body(each, encoding) for each in parts))
        is_choice = part.get_content_subtype() == "alternative"
        return next(bodies, "") if is_choice else "\n".join(bodies)
    kind, content = part.get_content_type(), part.get_payload(decode=True)
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    if (
        not (is_text and isinstance(content, bytes))
        or part.get_content_disposition() == "attachment"
    ):
        return ""
    try:
        # Mail that says GB2312 is usually in its superset.
        text = content.decode(part.get_content_charset(encoding).replace("gb2312", "gb18030"))
    except (LookupError, ValueError):
        text = content.decode(encoding, errors="replace")
    return (_without_html(text) if kind == "text/html" else text).replace("\r\n", "\n").strip()


def _without_html(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    if html.count("<") > _MOST_TAGS:
        return html
    document = LexborHTMLParser(encodable(" ".join(html.split())))
    document.strip_tags(["style", "script"])
    for block in document.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = document.body.text().splitlines() if document.body else ()
    return "\n".join(filter(None, map(str.strip, lines)))


def _replied_to(table: pd.DataFrame, references: list[str]) -> list[str]:
    """For each reply, an earlier message of its thread. A thread's first one here is no reply."""
    if table.empty:
        return []
    ids, subjects = table["message_id"].tolist(), table["subject"].tolist()
    known, replied = set(ids), [""] * len(ids)
    first_of_subject: dict[str, str] = {}
    first_of_thread: dict[str, str] = {}
    dates = pd.to_datetime(table["date"].tolist(), "coerce", utc=True, format="ISO8601")
    for row in dates.tz_localize(None).to_numpy().argsort(kind="stable"):
        id, earlier = ids[row], _MESSAGE_ID.findall(references[row])
        subject, is_reply = thread_of(subjects[row])
        with_subject = first_of_subject.setdefault(subject, id) if subject else id
        if parent := next((each for each in earlier if each in known and each != id), None):
            replied[row] = parent
        elif earlier:
            first = first_of_thread.setdefault(earlier[0], id)
            replied[row] = "" if first == id else first
        elif with_subject != id and is_reply:
            replied[row] = with_subject
    return replied
