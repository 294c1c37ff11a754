"""What mails' subjects tell of their threads."""

import re
from collections.abc import Sequence

_REPLY = (
    r"\b(?:re|aw|sv|antw|res|odp|r|отв|ответ|回复|答复|回覆|返信|automatic reply|out of office)"
    r"(?:\[\d+\])? ?[:\uff1a]"
)
# Lists and gateways add tags such as [External].
_SUBJECT_PREFIXES = re.compile(rf"^(?:(?:{_REPLY}|\[[^\]]*\]) *)+", re.IGNORECASE)


def thread_of(subject: str) -> tuple[str, bool]:
    """The subject without its prefixes, and whether one of those marks a reply.

    >>> thread_of("[External] AW: No sound"), thread_of("[External] No sound")
    (('No sound', True), ('No sound', False))
    """
    bare = _SUBJECT_PREFIXES.sub("", subject)
    return bare, bool(re.search(_REPLY, subject.removesuffix(bare), re.IGNORECASE))


def replies_among(subjects: Sequence[str]) -> set[int]:
    """The rows that answer another, in any order. Of a thread of only replies, the first stays."""
    threads = [thread_of(" ".join(subject.split())) for subject in subjects]
    first_rows: dict[str, int] = {}
    for row in sorted(range(len(threads)), key=lambda row: threads[row][1]):
        first_rows.setdefault(threads[row][0], row)
    return {
        row
        for row, (bare, is_reply) in enumerate(threads)
        if bare and is_reply and first_rows[bare] != row
    }
