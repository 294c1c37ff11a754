"""Why two texts match, in a few plain words, and what a reviewer should check."""

from askonce.features.text.cleaning import copy_key
from askonce.features.text.conflicts import conflicts_of, own_names, own_numbers
from askonce.features.text.strings import MAX_CHARACTERS
from askonce.features.text.wording import Wording, is_readable, word_overlap, wording_of

_NAMED_WORDS = 3
_MOSTLY = 0.5


def reason_for(first: str, second: str) -> str:
    """For two cleaned texts.

    >>> reason_for("Does the Oslo shop open at 7?", "Does the Rome shop open at 9?")
    'mostly the same words; check: numbers differ (7 / 9), names differ (oslo / rome)'
    >>> reason_for("How do I reset my password?", "Forgotten password, what now?")
    'similar meaning; both mention password'
    """
    if copy_key(first) == copy_key(second):
        return "exact copy"
    a, b = wording_of(first[:MAX_CHARACTERS]), wording_of(second[:MAX_CHARACTERS])
    if not (is_readable(first) and is_readable(second)):
        likeness = "similar spelling"
    elif set(a.words) == set(b.words):
        likeness = "the same words"
    elif word_overlap(a, b) >= _MOSTLY:
        likeness = "mostly the same words"
    else:
        shared = [word for stem, word in a.content.items() if stem in b.content]
        longest = sorted(shared, key=len, reverse=True)
        likeness = "similar meaning" + (f"; both mention {_listing(longest)}" if shared else "")
    warnings = _warnings(a, b)
    return f"{likeness}; check: {', '.join(warnings)}" if warnings else likeness


def _warnings(a: Wording, b: Wording) -> list[str]:
    conflicts, warnings = conflicts_of(a, b), []
    if any(numbers := (own_numbers(a, b), own_numbers(b, a))):
        warnings.append(f"numbers differ ({' / '.join(map(_listing, numbers))})")
    if conflicts.names:
        names = ([at.content[name] for name in own_names(at, to)] for at, to in ((a, b), (b, a)))
        warnings.append(f"names differ ({' / '.join(map(_listing, names))})")
    if conflicts.negation:
        warnings.append("negation differs")
    if conflicts.roles and word_overlap(a, b) >= _MOSTLY:
        warnings.append("roles may be swapped")
    return warnings


def _listing(words: list[str]) -> str:
    return ", ".join(word[:30] for word in words[:_NAMED_WORDS]) or "none"
