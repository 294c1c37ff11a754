"""The download, against a stand-in for the hub on this machine."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

QUICK = ("run", "--model", "decision_tree_word_tfidf")


@pytest.fixture
def hub(tmp_path, monkeypatch, sample):
    folder = (
        tmp_path / "hub/datasets/sentence-transformers/quora-duplicates/resolve/main/pair-class"
    )
    folder.mkdir(parents=True)
    frame = pd.DataFrame(sample.pairs[:100], columns=["sentence1", "sentence2"])
    frame.assign(label=sample.labels[:100]).to_parquet(folder / "train-00000-of-00001.parquet")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.file = next(folder.iterdir())
        yield server
        server.shutdown()


def test_quora_is_downloaded_once_and_becomes_the_default(askonce, hub):
    assert askonce.json(*QUICK)[0]["n_test"] == 80
    assert not Path("data").exists()
    assert "Downloading" in askonce(*QUICK, "--data", "quora").stderr
    hub.file.unlink()
    for flags in (["--data", "quora"], []):
        (row,) = askonce.json(*QUICK, *flags)
        assert (row["n_test"], row["published_accuracy"]) == (20, 0.6677)


@pytest.mark.parametrize("fault", ["offline", "missing", "cut"])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(askonce, hub, fault):
    if fault == "offline":
        hub.shutdown()
        hub.server_close()
    elif fault == "missing":
        hub.file.unlink()
    else:
        hub.file.write_bytes(hub.file.read_bytes()[:500])
    assert "--data FILE or --data sample" in askonce.error(*QUICK, "--data", "quora")
    assert list(Path("data").iterdir()) == []
