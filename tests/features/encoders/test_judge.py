import numpy as np
import pytest

from askonce.features.encoders import hub, judge
from askonce.features.encoders.judge import LABELS, open_judge

LONG = ("word " * 200, "another " * 200)


def test_int8_keeps_the_verdicts_of_the_published_model(sample):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pairs = [*map(tuple, sample.pairs[::9]), LONG]
    published = transformers.AutoModelForSequenceClassification.from_pretrained(
        judge.JUDGE, revision=judge.REVISION
    )
    assert tuple(published.config.id2label.values()) == LABELS
    with torch.no_grad():
        sequences = open_judge()._tokenize(pairs)
        expected = np.vstack([published(torch.tensor([ids])).logits for ids in sequences])
    ours = open_judge().logits(pairs)
    assert np.abs(ours - expected).mean() < 0.15 < expected.std() / 10
    assert np.mean(ours.argmax(axis=1) == expected.argmax(axis=1)) > 0.95


def test_a_pair_gets_the_same_logits_in_any_batch():
    verbs = ("open", "close", "paint", "sell")
    sequences = open_judge()._tokenize([("I open the gate.", f"I {at} the gate.") for at in verbs])
    assert len(set(map(len, sequences))) == 1
    alone = np.vstack([open_judge()._run_all([ids], 1) for ids in sequences])
    np.testing.assert_allclose(open_judge()._run_all(sequences, 1), alone, atol=0.01)
    assert [LABELS[at] for at in alone.argmax(axis=1)[:2]] == ["entailment", "contradiction"]


def test_a_converted_network_is_kept_and_a_damaged_one_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setenv("ASKONCE_CACHE", str(tmp_path))
    assert hub.converted("key", lambda: b"network") == b"network"
    assert hub.converted("key", lambda: b"not needed") == b"network"
    next(tmp_path.iterdir()).write_bytes(b"netw")
    assert hub.converted("key", lambda: b"made again") == b"made again"
