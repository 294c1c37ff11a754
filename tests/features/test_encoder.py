import dataclasses
import pickle
import platform
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from features import InputError
from features.encoder import SentenceEncoder
from features.encoder_files import open_encoder

TEXTS = ["How do I reset my password?", "how do i RESET my password?", "Refund?", "", "\ud83d"]


def test_each_text_is_encoded_once_and_a_warm_cache_changes_nothing(
    tiny_sentence_encoder, network_runs
):
    first, second = open_encoder(tiny_sentence_encoder), open_encoder(tiny_sentence_encoder)
    network_runs.clear()
    cold = first.encode(TEXTS * 2)
    assert len(network_runs) == 4
    np.testing.assert_array_equal(second.encode(TEXTS * 2), cold)
    assert len(network_runs) == 4
    np.testing.assert_allclose(np.linalg.norm(cold, axis=1), 1, atol=1e-3)


def test_the_cache_holds_no_text_and_keeps_encoders_apart(
    tiny_sentence_encoder, network_runs, tmp_path
):
    encoder = open_encoder(tiny_sentence_encoder)
    encoder.encode(TEXTS)
    SentenceEncoder("other", encoder.network, encoder.tokenizer + " ").encode(TEXTS)
    files = list((tmp_path / "cache").iterdir())
    assert len(files) == 2
    assert not any(b"password" in file.read_bytes() for file in files)


@pytest.mark.parametrize("fault", ["damaged", "not a folder"])
def test_a_broken_cache_costs_only_a_notice(
    tiny_sentence_encoder, network_runs, tmp_path, caplog, fault
):
    encoder = open_encoder(tiny_sentence_encoder)
    expected = encoder.encode(TEXTS)
    if fault == "damaged":
        next((tmp_path / "cache").iterdir()).write_bytes(b"rubbish" * 1000)
    else:
        shutil.rmtree(tmp_path / "cache")
        (tmp_path / "cache").touch()
    np.testing.assert_array_equal(encoder.encode(TEXTS), expected)
    assert "Going on without the cache" in caplog.text


def test_the_int8_encoder_gives_one_vector_in_any_batch(real_encoder, monkeypatch, tmp_path):
    vectors = []
    for number, batch in enumerate([TEXTS[:1], [TEXTS[0], "Why is the sky blue at noon?"]]):
        monkeypatch.setenv("ASKONCE_CACHE", str(tmp_path / str(number)))
        vectors.append(real_encoder.encode(batch)[0])
    np.testing.assert_array_equal(*vectors)


def test_batches_give_the_vectors_of_single_texts(real_encoder, sample):
    sequences = real_encoder._tokenize([*sample.pairs[:60].flat, *TEXTS, "word " * 400])
    alone, together = (real_encoder._run_all(sequences, 2, in_batches=how) for how in (False, True))
    np.testing.assert_array_equal(together, alone)
    # Other processors may round otherwise, and then encode one text a call.
    if platform.machine() == "x86_64":
        assert real_encoder._batching_session is not None


@pytest.mark.parametrize("rewrite", [lambda network: network, lambda network: b"rubbish"])
def test_a_network_whose_batches_would_show_gets_none(real_encoder, monkeypatch, rewrite):
    monkeypatch.setattr("features.encoder.with_scales_for_each_text", rewrite)
    fresh = dataclasses.replace(real_encoder)
    sequences = fresh._tokenize(["Why do cats purr?", "Where is my invoice?"])
    np.testing.assert_array_equal(
        fresh._run_all(sequences, 1, in_batches=True),
        fresh._run_all(sequences, 1, in_batches=False),
    )


def test_a_pickle_holds_the_encoder(tiny_sentence_encoder, network_runs):
    encoder = open_encoder(tiny_sentence_encoder)
    copy = pickle.loads(pickle.dumps(encoder))
    assert copy.fingerprint == encoder.fingerprint
    assert copy.encode(TEXTS).shape == (5, 16)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("rubbish")])
@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_wrong_folder_is_explained(tiny_sentence_encoder, tmp_path, file, damage):
    damage(shutil.copytree(tiny_sentence_encoder, tmp_path / "copy") / file)
    with pytest.raises(InputError, match=r"Can't load the encoder .*copy"):
        open_encoder(tmp_path / "copy")


def test_no_network_and_no_copy_says_what_to_do(monkeypatch):
    def refuse(*arguments, **options):
        raise LocalEntryNotFoundError("No connection.")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"No connection\. With no network.*encoder=FOLDER"):
        open_encoder("an-owner/an-encoder")
