"""What `find` makes of texts as people write them. The floors are a little under its figures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from askonce import DownloadError, QuestionIndex, find_duplicates
from askonce.features.pairwise import entailment
from askonce.pipelines.search.reasons import reason_for
from benchmarks.labelled_collections import read_collection
from benchmarks.quality.find_figures import our_groups, pair_figures

CASES = Path(__file__).parents[2] / "cases"
SWITCHES = [
    "How do I turn {} notifications?",
    "How can I turn {} notifications?",
    "Can I turn {} the notifications?",
    "I want to turn {} notifications",
    "Where do I turn {} my notifications?",
    "Is there a way to turn {} notifications?",
    "How to turn {} app notifications",
    "Help me turn {} notifications",
]


def verdicts_on(pairs):
    """Whether each pair shares a group, when all their texts are one export."""
    texts = np.ravel(pairs).tolist()
    return np.equal(*our_groups(find_duplicates(texts), len(texts)).reshape(-1, 2).T)


def test_precision_and_recall_on_the_sample(sample):
    found = verdicts_on(sample.pairs)
    assert sample.labels[found].mean() >= 0.9
    assert found[sample.labels == 1].mean() >= 0.6


def test_precision_and_recall_on_a_public_collection(real_data):
    data = read_collection(str(real_data), "stackfaq")
    figures = pair_figures(data.group, our_groups(find_duplicates(data.texts), len(data.texts)))
    assert figures["precision"] >= 0.8
    assert figures["recall"] >= 0.75


def test_the_hard_pairs():
    table = pd.read_csv(CASES / "hard_pairs.csv")
    assert (verdicts_on(table[["question1", "question2"]]) == table["is_duplicate"]).sum() >= 52


@pytest.mark.parametrize("kind", ["roles", "antonym", "typos", "markup_as_subject"])
def test_the_faults_that_other_tools_are_known_for(kind):
    table = pd.read_csv(CASES / "reported_pairs.csv").query("kind == @kind")
    assert verdicts_on(table[["question1", "question2"]]).tolist() == table["is_duplicate"].tolist()


def test_two_crowds_of_opposites_are_two_groups(questions):
    texts = [form.format(word) for word in ("on", "off") for form in SWITCHES]
    groups = our_groups(find_duplicates(texts + questions), len(texts + questions))[: len(texts)]
    on, off = groups.reshape(2, -1)
    assert not set(on) & set(off)
    assert min(np.bincount(on).max(), np.bincount(off).max()) >= 6


def test_one_senders_footer_hides_nothing(questions):
    signed = pd.read_csv(CASES / "one_senders_footer.csv", dtype=str)
    others = pd.DataFrame({"id": map(str, range(len(questions))), "description": questions})
    pairs = find_duplicates(pd.concat([signed, others])).pairs().set_index(["id1", "id2"])
    expected = [(f"900{number}", f"910{number}") for number in range(1, 9)]
    assert not pairs.loc[expected, "reason"].str.contains("check").any()


@pytest.mark.parametrize(
    ("first", "second", "probability", "reason"),
    [
        ("asdf qwer", "Where is my card?", 0, "a different question"),
        (
            "I can't verify my id.",
            "I won't verify my id.",
            0.4,
            "the same words but for can't / won't",
        ),
        (
            "How do I freeze my card?",
            "How do I unfreeze my card?",
            0.1,
            "mostly the same words; check: words differ (freeze / unfreeze)",
        ),
    ],
)
def test_a_reason_fits_its_pair(first, second, probability, reason):
    assert reason_for(first, second, probability) == reason


def test_warnings_are_rare_among_true_duplicates(sample):
    trouble = "Why can't I verify my id?", "Why am I having trouble verifying my id?"
    assert "check" not in reason_for(*trouble, 0.9)
    reasons = [reason_for(a, b, 0.9) for a, b in sample.pairs[sample.labels == 1]]
    assert np.mean(["check" in reason for reason in reasons]) < 0.03


def test_the_summary_counts_the_pairs_just_under_the_threshold(questions):
    found = find_duplicates(questions)
    group_of = {id: at for at, ids in enumerate(found.groups()) for id in ids}
    lower = found.at(0.4).pairs().query("probability < 0.5")[["id1", "id2"]].to_numpy()
    count = sum(group_of.get(a, a) != group_of.get(b, b) for a, b in lower)
    assert f"outside the groups: {count}. See them with .at(0.4).pairs()" in repr(found)


def test_without_the_judge_there_is_a_notice_and_a_result(
    monkeypatch, caplog, faq, tmp_path, request
):
    def refuse():
        raise DownloadError("Can't load the judge.")

    monkeypatch.setattr(entailment, "open_judge", refuse)
    entailment.judge_if_available.cache_clear()
    request.addfinalizer(entailment.judge_if_available.cache_clear)
    assert find_duplicates(faq).groups() == [["1", "4", "7"], ["2", "6"]]
    (index := QuestionIndex(tmp_path / "faq.db")).add(faq)
    assert index.query("Can you ship to Portugal?")[0].probability > 0.5
    assert caplog.text.count("Going on without it") == 1
