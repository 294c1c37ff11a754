"""The page that `find` writes: it works offline, and saves verdicts as a labels file."""

import hashlib
import json
from typing import Any

import numpy as np

from askonce.pipelines.search.find.groups import Merge
from askonce.pipelines.search.learning.lesson import Lesson
from askonce.pipelines.search.review.rendering import WEB, rendered
from askonce.pipelines.search.review.views import expected_view, pair_views, row_view

_QUEUED = 30


def review_page(lesson: Lesson, threshold: float) -> str:
    """The page holds the merges, so its slider gives the groups that `--threshold` would."""
    scored, untaught = lesson.scored, lesson.learner.untaught
    floors = [*scored.floors, *[threshold] * (threshold < scored.floors[-1])]
    trees, rows_of = [scored.merges(floor) for floor in floors], scored.rows_of_text
    copied = (text for text, rows in enumerate(rows_of) if len(rows) > 1)
    shown = sorted({*copied, *(text for tree in trees for merge in tree for text in merge[:2])})
    place = {text: at for at, text in enumerate(shown)}
    ranks = {text: scored.scope.ranks[rows_of[text][0]] for text in shown}
    ceilings = [2, *floors]
    matches = [
        match
        for tree, ceiling in zip(trees, ceilings, strict=False)
        for match in _matches_at_any_threshold(tree, ranks, ceiling)
    ]
    explained = scored.explained(np.array(matches, dtype=np.int64).reshape(-1, 2))
    export = json.dumps([scored.ids, scored.written]).encode()
    data: dict[str, Any] = {
        "threshold": threshold,
        "rowCount": len(scored.rows.ids),
        "against": scored.against is not None,
        "storageKey": f"askonce verdicts {hashlib.sha256(export).hexdigest()}",
        "texts": [
            {
                "rows": [row_view(scored, row) for row in rows_of[text]],
                "rank": ranks[text],
                "isTarget": bool(scored.scope.is_eligible[rows_of[text][0]]),
            }
            for text in shown
        ],
        "trees": [
            {"floor": floor, "merges": [(place[a], place[b], level) for a, b, level in tree]}
            for floor, tree in zip(floors, trees, strict=True)
        ],
        "matches": {
            f"{place[a]} {place[b]}": why for (a, b), why in zip(matches, explained, strict=True)
        },
        "queue": pair_views(scored, lesson.most_worth_asking(_QUEUED)),
        "expected": expected_view(lesson.expected(threshold)),
        "verdicts": [
            {"first": row_view(untaught, a), "second": row_view(untaught, b), "is_duplicate": label}
            for a, b, label in lesson.verdicts
        ],
        "strayLabels": [[a.id, b.id, a.text, b.text, str(int(at))] for a, b, at in lesson.strays],
    }
    return rendered(WEB / "offline.js", data)


def _matches_at_any_threshold(
    merges: list[Merge], ranks: dict[int, int], ceiling: float
) -> list[tuple[int, int]]:
    """Each text with each text that is kept in its place at some threshold under `ceiling`."""
    groups = {text: [text] for text in ranks}

    def join(merge: Merge) -> list[tuple[int, int]]:
        ends = groups[merge.first], groups[merge.second]
        staying, joining = sorted(ends, key=lambda group: ranks[group[0]])
        staying += joining
        groups.update(dict.fromkeys(joining, staying))
        return [(text, staying[0]) for text in joining]

    for merge in merges:
        if merge.level >= ceiling:
            join(merge)
    at_first = [(text, group[0]) for text, group in groups.items() if text != group[0]]
    return at_first + [match for merge in merges if merge.level < ceiling for match in join(merge)]
