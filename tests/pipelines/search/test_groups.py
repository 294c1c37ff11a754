import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from askonce.pipelines.search.find.groups import group_numbers, merges_of
from askonce.pipelines.search.find.thresholds import threshold_for


def partition(numbers):
    return {frozenset(np.flatnonzero(numbers == number)) for number in set(numbers)}


def merges(likeness, pairs, floor, apart=()):
    pairs = np.array(pairs)
    return merges_of(pairs, likeness[*pairs.T], lambda more: likeness[*more.T], floor, apart)


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_those_of_complete_linkage_at_every_threshold(seed):
    distances = pdist(np.random.default_rng(seed).random((60, 3)))
    likeness = 1 - squareform(distances)
    # The pairs under 0.75 are no candidates, and must be scored when they are needed.
    candidates = np.argwhere(np.triu(likeness, 1) > 0.75)
    down_to_the_floor = merges(likeness, candidates, 0.75)
    for threshold in (0.75, 0.8, 0.9):
        found = merges(likeness, candidates, threshold)
        assert found == [merge for merge in down_to_the_floor if merge.level >= threshold]
        expected = fcluster(linkage(distances, "complete"), 1 - threshold, "distance")
        assert partition(group_numbers(60, found)) == partition(expected)


def test_a_chain_is_no_group():
    likeness = np.array([[1, 0.9, 0.1], [0.9, 1, 0.8], [0.1, 0.8, 1]])
    assert merges(likeness, [(0, 1), (1, 2)], 0.5) == [(0, 1, 0.9)]


def test_a_large_group_needs_few_candidates_and_still_keeps_two_rivals_apart():
    likeness, ring = np.full((300, 300), 0.9), [(at, at + 1) for at in range(299)]
    assert len(set(group_numbers(300, merges(likeness, ring, 0.5)))) == 1
    numbers = group_numbers(300, merges(likeness, ring, 0.5, apart=[(150, 299)]))
    assert numbers[150] != numbers[299]


def test_the_threshold_is_the_lowest_with_the_precision(caplog):
    caplog.set_level("INFO")
    scores, labels = np.arange(100, 0, -1) / 100, np.arange(100) < 30
    labels[[10, 30, 80]] = False, True, True
    assert threshold_for(0.95, scores, labels, 0.5) == 0.70
    assert "loses 1 of their 31 duplicates" in caplog.text


@pytest.mark.parametrize("labels", [[1, 1, 0], [1] * 30, [0] * 30, [1] * 5 + [0] * 30, [1, 0] * 30])
def test_too_few_labels_leave_the_threshold(labels, caplog):
    scores = np.linspace(1, 0, len(labels))
    assert threshold_for(0.95, scores, np.array(labels, bool), 0.123) == 0.123
    assert "too few" in caplog.text
