"""The self-contained page on which a person reviews groups and labels their rows."""

import secrets
from typing import Any

import jinja2
import numpy as np

from askonce.pipelines.search.find.groups import Merge
from askonce.pipelines.search.find.scored import LOWEST_USUAL_THRESHOLD, ScoredRows

_SHOWN_CHARACTERS = 1000


def review_page(scored: ScoredRows, rows_of_text: list[list[int]], threshold: float) -> str:
    """The page holds the merges, so its slider gives the groups that `--threshold` would."""
    floor = min(threshold, LOWEST_USUAL_THRESHOLD)
    merges = scored.merges(floor)
    copied = (text for text, rows in enumerate(rows_of_text) if len(rows) > 1)
    shown = sorted({*copied, *(text for merge in merges for text in merge[:2])})
    place, own = {text: at for at, text in enumerate(shown)}, len(scored.rows.ids)
    first_ranks = {text: scored.scope.ranks[rows_of_text[text][0]] for text in shown}
    matches = _matches_at_any_threshold(merges, first_ranks)
    explained = scored.explained(np.array(matches, dtype=np.int64).reshape(-1, 2))
    data: dict[str, Any] = {
        "threshold": threshold,
        "floor": floor,
        "rowCount": own,
        "against": scored.against is not None,
        "texts": [
            {
                "text": scored.texts[text][:_SHOWN_CHARACTERS],
                "isCut": len(scored.texts[text]) > _SHOWN_CHARACTERS,
                "rows": [
                    (scored.ids[row], *scored.key_and_link(row)) for row in rows_of_text[text]
                ],
                "rank": first_ranks[text],
                "isTarget": bool(scored.scope.is_eligible[rows_of_text[text][0]]),
            }
            for text in shown
        ],
        "merges": [(place[a], place[b], level) for a, b, level in merges],
        "matches": {
            f"{place[a]} {place[b]}": verdict
            for (a, b), verdict in zip(matches, explained, strict=True)
        },
    }
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    return environment.get_template("review.html").render(data=data, nonce=secrets.token_hex(16))


def _matches_at_any_threshold(merges: list[Merge], ranks: dict[int, int]) -> list[tuple[int, int]]:
    """Each text with each text that is kept in its place, as its group grows."""
    groups, matches = {text: [text] for text in ranks}, []
    for a, b, _ in merges:
        staying, joining = sorted((groups[a], groups[b]), key=lambda group: ranks[group[0]])
        matches += [(text, staying[0]) for text in joining]
        staying += joining
        groups.update(dict.fromkeys(joining, staying))
    return matches
