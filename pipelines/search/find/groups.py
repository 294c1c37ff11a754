"""Join texts into groups by complete linkage, so that likeness never runs along a chain."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from askonce.features.collection.signals import Positions

Pair = tuple[int, int]
Scorer = Callable[[Positions], NDArray[np.float64]]

# Two large groups are compared through this many texts of each, not through all their pairs.
_SPEAKERS = 16
# Scoring pays by the batch, so the pairs that the next joins may need are scored along.
_LOOK_AHEAD = 500


class Merge(NamedTuple):
    """At any threshold up to `level`, the groups of these two texts are one."""

    first: int
    second: int
    level: float


@dataclass(eq=False)
class _Group:
    members: list[int]
    speakers: list[int]
    rivals: set[int] = field(default_factory=set)


def merges_of(
    pairs: Positions,
    probabilities: NDArray[np.float64],
    score: Scorer,
    floor: float,
    apart: Iterable[Pair] = (),
) -> list[Merge]:
    """The merges down to `floor`, highest first. A higher floor gives the start of the same list.

    Two groups join at the probability of their least alike pair. `score` gives those of pairs that
    were no candidates. The two texts of a pair in `apart` never meet.
    """
    likely = probabilities >= floor
    relevant = np.isin(pairs, pairs[likely]).all(axis=1)
    known = dict(
        zip(map(tuple, pairs[relevant].tolist()), probabilities[relevant].tolist(), strict=True)
    )
    groups = {text: _Group([text], [text]) for text in np.unique(pairs[likely]).tolist()}
    for a, b in apart:
        if a in groups and b in groups:
            groups[a].rivals.add(b)
    # A key is an upper bound of a join's level, since a group that grows can only lower that.
    queue = sorted((-known[a, b], a, b) for a, b in pairs[likely].tolist())
    merges = []

    def across(a: int, b: int) -> list[Pair]:
        if groups[a] is groups[b]:
            return []
        return [(x, y) if x < y else (y, x) for x in groups[a].speakers for y in groups[b].speakers]

    while queue:
        negated, a, b = heapq.heappop(queue)
        first, second = groups[a], groups[b]
        if first is second or _are_rivals(first, second, groups):
            continue
        needed = across(a, b)
        level = min(-negated, *(known.get(pair, 1) for pair in needed))
        if level == -negated and not known.keys() >= set(needed):
            ahead = chain(
                needed, *(across(x, y) for _, x, y in queue[: _LOOK_AHEAD // len(needed)])
            )
            missing = sorted({pair for pair in ahead if pair not in known})
            known.update(zip(missing, score(np.array(missing)).tolist(), strict=True))
            level = min(level, *(known[pair] for pair in needed))
        if level == -negated:
            merges.append(Merge(a, b, level))
            _join(first, second, groups)
        elif level >= floor:
            heapq.heappush(queue, (-level, a, b))
    return merges


def group_numbers(count: int, joined: Iterable[Merge | Pair]) -> NDArray[np.int32]:
    """A number for each of `count` texts, equal for those that these merges or pairs join."""
    ends = np.array([each[:2] for each in joined], dtype=np.int64).reshape(-1, 2)
    graph = sparse.coo_matrix((np.ones(len(ends)), tuple(ends.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _are_rivals(first: _Group, second: _Group, groups: dict[int, _Group]) -> bool:
    return any(groups[text] is second for text in first.rivals) or any(
        groups[text] is first for text in second.rivals
    )


def _join(first: _Group, second: _Group, groups: dict[int, _Group]) -> None:
    smaller, larger = sorted((first, second), key=lambda group: len(group.members))
    in_turn = chain.from_iterable(zip_longest(larger.speakers, smaller.speakers))
    larger.speakers = [text for text in in_turn if text is not None][:_SPEAKERS]
    larger.members += smaller.members
    larger.rivals |= smaller.rivals
    groups.update(dict.fromkeys(smaller.members, larger))
