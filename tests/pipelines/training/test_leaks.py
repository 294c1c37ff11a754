import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from askonce import InputError, export, load
from askonce.models.neural.export.network import ExportedNetwork
from askonce.models.pretrained.default import WEIGHTS_FILE
from askonce.pipelines.artifacts.records import PAIR_HASHES_FILE
from askonce.pipelines.datasets.sources import SAMPLE
from askonce.pipelines.training import plan


@pytest.fixture
def parts(sample, write_rows):
    rows = [[*pair, label] for pair, label in zip(sample.pairs, sample.labels, strict=True)]
    header = ["question1", "question2", "label"]
    cuts = {"train": rows[:200], "valid": rows[200:300], "test": rows[300:]}
    return {name: write_rows([header, *part], f"{name}.csv") for name, part in cuts.items()}


@pytest.fixture
def train(askonce, parts, tiny_encoder, tiny_sentence_encoder):
    fusion = [f"fusion.encoder={tiny_sentence_encoder}", "fusion.n_estimators=5"]
    fusion.append("fusion.judge_up_to=0")
    bte = [f"encoder={tiny_encoder}", "epochs=1", "device=cpu"]
    quick = {"fusion": fusion, "bte_cnn_matched": bte, "ensemble": fusion + bte}
    quick["deep_arch1"] = ["epochs=1", "width=8", "device=cpu"]

    def run(model, *settings, data="train", valid="valid", test="test", how=askonce.json):
        files = {"data": data, "valid": valid, "test": test}
        flags = [f"--{flag}={parts[part]}" for flag, part in files.items() if part]
        return how(
            "run", "--model", model, *flags, *(f"--set={at}" for at in (*quick[model], *settings))
        )

    return run


def test_reused_runs_give_the_ensemble_that_training_gives(train):
    (whole,), (fusion,), (bte,) = map(train, ["ensemble", "fusion", "bte_cnn_matched"])
    (reused,) = train("ensemble", "fusion_run=fusion", f"bte_run={bte['artifact']}", "epochs=9")
    assert reused["log_loss"] == pytest.approx(whole["log_loss"])
    assert "epochs=1, a saved fusion of 200 pairs" in reused["setup"]
    assert reused["fit_seconds"] >= fusion["fit_seconds"] + bte["fit_seconds"]


@pytest.mark.parametrize(
    ("saved", "now", "fault"),
    [
        ({"data": "valid", "valid": None}, {}, "trained on 100 of the ensemble's stacking pairs"),
        ({"data": "test", "test": "train"}, {}, "trained on 100 of the ensemble's test pairs"),
        ({"valid": "test", "test": "valid"}, {}, "trained on 100 of the ensemble's test pairs"),
        ({}, {"valid": None}, "trained on 20 of the ensemble's stacking pairs"),
    ],
)
def test_a_run_that_met_the_ensembles_pairs_is_refused(askonce, train, saved, now, fault):
    train("fusion", **saved)
    assert fault in train("ensemble", "fusion_run=fusion", **now, how=askonce.error)


def test_a_run_without_a_list_of_its_pairs_is_reused_on_its_own_split_only(askonce, train):
    (saved,) = train("bte_cnn_matched")
    Path(saved["artifact"], PAIR_HASHES_FILE).unlink()
    reuse = f"bte_run={saved['artifact']}"
    assert train("ensemble", reuse)
    swapped = train("ensemble", reuse, data="valid", valid="train", how=askonce.error)
    assert "does not list the pairs" in swapped
    wrong = train("ensemble", f"fusion_run={saved['artifact']}", how=askonce.error)
    assert "fusion_run takes the folder of a run of fusion" in wrong


def test_other_runs_vote_beside_the_two_and_are_exported_with_them(askonce, train, parts):
    (deep,) = train("deep_arch1")
    train("fusion", data="test", test="train")
    assert "of the ensemble's test pairs" in train(
        "ensemble", "other_runs=fusion", how=askonce.error
    )
    (fusion,) = train("fusion")
    (row,) = train("ensemble", "other_runs=deep_arch1, fusion")
    assert f"also deep_arch1 ({deep['setup']}), also fusion ({fusion['setup']})" in row["setup"]
    assert "a saved" not in row["setup"]
    model = load(row["artifact"])
    weights = model.estimator_.details_["weights"]
    assert list(weights) == ["fusion", "bte", "deep_arch1", "fusion_2"]
    assert all(weights.values())

    exported, pairs = (
        export(row["artifact"], "small.joblib"),
        pd.read_csv(parts["test"]).iloc[:, :2],
    )
    assert isinstance(exported.estimator_.members_["deep_arch1"], ExportedNetwork)
    np.testing.assert_allclose(exported.predict_proba(pairs), model.predict_proba(pairs), atol=0.02)
    assert "other_runs takes" in train("ensemble", "other_runs=ensemble", how=askonce.error)


def test_a_taught_network_is_marked_and_records_its_teachers_pairs(train):
    (teacher,) = train("fusion", data="valid", valid=None)
    (student,) = train("deep_arch1", "teacher=fusion", valid=None)
    assert f"TAUGHT BY fusion ({teacher['setup']})" in student["setup"]
    assert "teacher=" not in student["setup"]
    met = [np.load(Path(run["artifact"], PAIR_HASHES_FILE))["train"] for run in (teacher, student)]
    assert np.isin(*met).all()
    assert len(met[1]) > 300


@pytest.mark.parametrize(
    ("saved", "fault"),
    [
        ({"data": "test", "test": "train"}, "has met 100 of the test pairs"),
        ({"valid": "test", "test": "valid"}, "has met 100 of the test pairs"),
        ({"data": "valid", "valid": None}, "has met 100 of the validation pairs"),
    ],
)
def test_a_teacher_that_met_held_out_pairs_is_refused(askonce, train, saved, fault):
    train("fusion", **saved)
    assert fault in train("deep_arch1", "teacher=fusion", how=askonce.error)


def test_fusion_does_not_start_from_weights_that_met_its_test_pairs(
    askonce, sample, tiny_sentence_encoder
):
    shutil.copy(WEIGHTS_FILE, "start.json")
    settings = (f"encoder={tiny_sentence_encoder}", "n_estimators=5", "start=start.json")
    settings += ("judge_up_to=0",)
    command = ("run", "--model", "fusion", "--json", *(f"--set={each}" for each in settings))
    for met, start in ((sample.hashes[:0], "start.json"), (sample.hashes, "cosine")):
        np.save("start.npy", met)
        result = askonce(*command)
        assert f"start={start}" in json.loads(result.stdout)[0]["setup"]
    assert "start.json trained on 80 of the held-out pairs" in result.stderr
    assert "cosine" in askonce("importance", "fusion", "--sample", 20).stdout


def test_evaluating_on_training_pairs_gets_a_notice(askonce, saved_run):
    assert "trained on 320 of these 400 pairs" in askonce("evaluate", saved_run, SAMPLE).stderr
    assert (
        "trained on" not in askonce("evaluate", saved_run, saved_run / "predictions.parquet").stderr
    )


def test_evaluating_default_on_its_training_pairs_gets_a_notice(askonce, real_data, real_encoder):
    pd.read_csv(real_data / "other/covid_pairs_en.csv")[::25].to_csv("covid.csv", index=False)
    assert "trained on 20 of these 20 pairs" in askonce("evaluate", "default", "covid.csv").stderr


def test_all_goes_on_without_the_sentence_encoder(monkeypatch, caplog):
    def no_network(source):
        raise InputError("No network.")

    monkeypatch.setattr(plan, "open_encoder", no_network)
    names = {planned.name for planned in plan.plan_models("all", {})}
    assert names & {"xgb_lexical", "fusion", "ensemble"} == {"xgb_lexical"}
    assert "Skipping fusion" in caplog.text
