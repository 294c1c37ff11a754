import pickle
import shutil
from copy import deepcopy

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from transformers import AutoModel, BertConfig, BertModel

from askonce import InputError, make_model
from askonce.models.neural.encoders import load_encoder
from askonce.models.neural.networks.deberta import ShortTextAttention, use_short_text_attention
from askonce.models.neural.networks.layers import WIDTH_STEPS, collate
from askonce.models.registry import select_models
from benchmarks.cuda_checks import check_network, check_resuming, check_step
from benchmarks.toys import TINY, colour_task, save_random_encoder

TASK = colour_task(60)


@pytest.mark.parametrize("name", select_models("neural"))
def test_each_network_learns_a_task_that_needs_both_questions(name, tiny_encoder):
    training_pairs = 2000 if name == "bte_mean_matched" else 1000
    assert check_network(name, tiny_encoder, "cpu", training_pairs)


@pytest.mark.parametrize("name", ["deep_arch4", "bte_cnn_matched"])
def test_the_other_checks_for_a_gpu_pass_with_its_widths(name, tiny_encoder, monkeypatch):
    monkeypatch.setitem(WIDTH_STEPS, "cpu", WIDTH_STEPS["cuda"])
    examples = [([1] * 17, [1]), ([1], [1])]
    assert collate(examples, "cpu")[0].ids.shape == (2, 32)
    assert collate(examples, "cpu", width=40)[0].ids.shape == (2, 40)
    assert check_step(name, tiny_encoder, "cpu")
    assert check_resuming(name, tiny_encoder, "cpu")


@pytest.mark.parametrize(
    ("name", "layers", "millions"),
    [
        *(
            (f"bte_mean_{setup}", *row)
            for setup in ("siamese", "matched")
            for row in [(4, 29), (12, 109)]
        ),
        *(
            (f"bte_cnn_{setup}", *row)
            for setup in ("siamese", "matched")
            for row in [(2, 16), (4, 30), (12, 110)]
        ),
    ],
)
def test_trainable_parameters_are_the_papers(name, layers, millions):
    estimator = make_model(name, recipe="paper").estimator
    with torch.device("meta"):
        network = estimator._around(BertModel(BertConfig()))
    network.train_top(layers, embeddings=estimator.train_embeddings)
    count = sum(weight.numel() for weight in network.parameters() if weight.requires_grad)
    assert count / 1e6 == pytest.approx(millions, abs=1)


def test_only_the_top_layers_change(quick_model, tiny_encoder):
    trained = quick_model("bte_cnn_matched", trainable_layers=1).fit(*TASK).estimator_.weights_
    changed = {
        name.partition(".attention")[0].partition(".intermediate")[0].partition(".output")[0]
        for name, weight in BertModel.from_pretrained(tiny_encoder).state_dict().items()
        if "pooler" not in name and not np.array_equal(weight, trained[f"encoder.{name}"])
    }
    assert changed == {"encoder.layer.1"}


@pytest.mark.parametrize("name", select_models("neural"))
def test_padding_changes_no_logit(quick_model, name):
    estimator = quick_model(name).fit(*TASK).estimator_
    network = estimator._network.eval()
    for example in estimator._encode(np.array([("why", "is"), TASK[0][0]], dtype=object)):
        with torch.no_grad():
            bare, padded = (network(*collate([example], "cpu", width)) for width in (0, 50))
        assert padded.item() == pytest.approx(bare.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("family", "sizes"),
    [
        ("distilbert", {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64}),
        ("roberta", {**TINY, "type_vocab_size": 1, "pad_token_id": 0}),
    ],
)
def test_encoders_without_segment_ids(quick_model, tmp_path, family, sizes):
    encoder = save_random_encoder(tmp_path, TASK[0].flat, family, **sizes)
    model = quick_model("bte_cnn_matched", encoder=encoder, trainable_layers=1).fit(*TASK)
    scores = pickle.loads(pickle.dumps(model)).predict_proba(TASK[0])
    assert len(set(scores[:, 1])) > 10


def test_typed_special_tokens_are_text(quick_model):
    estimator = quick_model("bte_cnn_matched").fit(*TASK).estimator_
    ((ids, segments),) = estimator._encode(
        np.array([("why [SEP] so", "door \ud83d")], dtype=object)
    )
    assert ids.count(ids[-1]) == 2
    assert segments == sorted(segments)
    assert set(segments) == {0, 1}


def test_a_pickle_holds_no_path_device_or_torch_object(quick_model, tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "secret-folder" / "tiny")
    model = quick_model("bte_cnn_matched", encoder=str(encoder)).fit(*TASK)
    expected = model.predict_proba(TASK[0])
    pickled = pickle.dumps(model)
    shutil.rmtree(encoder)
    assert [word for word in (b"secret-folder", b"torch", b"cpu") if word in pickled] == []
    np.testing.assert_allclose(pickle.loads(pickled).predict_proba(TASK[0]), expected, atol=1e-4)


def test_glove_replaces_the_runs_vectors_and_stays_frozen(quick_model, tmp_path):
    (tmp_path / "secret.txt").write_text("green 1 0\nbrown 0 1\n")
    settings = {"vectors": "absent.bin", "glove": str(tmp_path / "secret.txt")}
    model = quick_model("deep_arch2", **settings).fit(*TASK)
    assert model.estimator_.vectors_.matrix.tolist() == [[1, 0], [0, 1]]
    assert b"secret" not in pickle.dumps(model)


@pytest.mark.parametrize(
    ("number", "branches", "blocks"), [(1, 1, 1), (2, 2, 1), (3, 2, 4), (4, 3, 5)]
)
def test_paper_a_gives_each_question_its_own_branches(quick_model, number, branches, blocks):
    network = quick_model(f"deep_arch{number}", "paper", width=300).fit(*TASK).estimator_._network
    assert len(network.encoders) == 2
    assert network.top[0].num_features == 2 * branches * 300
    assert sum(isinstance(layer, torch.nn.PReLU) for layer in network.top) == blocks


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer*"])
def test_an_encoder_that_cannot_be_loaded(quick_model, tiny_encoder, tmp_path, lost):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "a", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(InputError, match=r"Can't load the encoder .*encoder= takes"):
        quick_model("bte_cnn_matched", encoder=str(encoder)).fit(*TASK)


@pytest.mark.parametrize(
    "setting", [{"trainable_layers": 3}, {"epochs": 0}, {"device": "tpu"}, {"decay": "often"}]
)
def test_a_wrong_setting_is_named(quick_model, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        quick_model("bte_cnn_matched", **setting).fit(*TASK)


@pytest.mark.parametrize(("max_tokens", "distances"), [(12, 24), (16, 32), (17, 64)])
def test_deberta_drops_only_the_distances_that_cannot_occur(tiny_deberta, max_tokens, distances):
    encoder, _, _ = load_encoder(tiny_deberta, max_tokens)
    assert len(encoder.encoder.rel_embeddings.weight) == distances
    ids = torch.arange(max_tokens)[None] % 11 + 1
    expected = AutoModel.from_pretrained(tiny_deberta)(ids).last_hidden_state
    torch.testing.assert_close(encoder.eval()(ids).last_hidden_state, expected)


@pytest.mark.parametrize("width", [3, 12, 20])
def test_debertas_quick_attention_has_the_librarys_states_and_gradients(tiny_deberta, width):
    """The widest batch has distances beyond the table's."""
    original = load_encoder(tiny_deberta, 12)[0].eval()
    use_short_text_attention(quick := deepcopy(original))
    assert isinstance(quick.encoder.layer[0].attention.self, ShortTextAttention)
    torch.manual_seed(0)
    ids, direction = torch.randint(1, 12, (3, width)), torch.randn(3, width, TINY["hidden_size"])
    mask = torch.arange(width) < torch.tensor([[width], [2], [width - 1]])

    def results(encoder):
        states = encoder(ids, attention_mask=mask.long()).last_hidden_state[mask]
        (states * direction[mask]).sum().backward()
        return states, {name: weight.grad for name, weight in encoder.named_parameters()}

    torch.testing.assert_close(results(quick), results(original), atol=1e-4, rtol=1e-4)


def test_a_deberta_with_shared_buckets_keeps_the_librarys_attention(tiny_deberta):
    use_short_text_attention(encoder := load_encoder(tiny_deberta, 17)[0])
    assert not isinstance(encoder.encoder.layer[0].attention.self, ShortTextAttention)


@pytest.mark.parametrize(("recipe", "is_same"), [("default", True), ("paper", False)])
def test_treebank_tokens_score_as_the_typed_text_does(quick_model, recipe, is_same):
    model = quick_model("bte_cnn_matched", recipe, calibrate=False).fit(*TASK)
    typed, cut = 'Why can\'t I (19) say "red"?', "Why ca n't I -LRB- 19 -RRB- say `` red '' ?"
    first, second = model.predict_proba([(typed, "door"), (cut, "door")])[:, 1]
    assert (first == pytest.approx(second, abs=1e-7)) == is_same
