"""The download, against a stand-in for the hub on this machine."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import huggingface_hub
import pandas as pd
import pytest

from askonce.pipelines.datasets import quora

QUICK = ("run", "--model", "decision_tree_word_tfidf")


class Hub(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.server.tokens.append(self.headers["Authorization"])
        self.send_header("X-Repo-Commit", quora._REVISION)
        self.send_header("ETag", '"abc"')
        super().end_headers()


@pytest.fixture
def hub(tmp_path, monkeypatch, sample):
    file = tmp_path / "hub/datasets" / quora._DATASET / "resolve" / quora._REVISION / quora._FILE
    file.parent.mkdir(parents=True)
    frame = pd.DataFrame(sample.pairs[:100], columns=["sentence1", "sentence2"])
    frame.assign(label=sample.labels[:100]).to_parquet(file)
    with HTTPServer(("127.0.0.1", 0), partial(Hub, directory=tmp_path / "hub")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path / "hf"}
        monkeypatch.setattr(
            huggingface_hub, "hf_hub_download", partial(huggingface_hub.hf_hub_download, **local)
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        server.file, server.tokens = file, []
        yield server
        server.shutdown()


def test_the_users_token_is_sent(askonce, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    quora.fetch()
    assert set(hub.tokens) == {"Bearer made-up"}


def test_quora_is_downloaded_once_and_becomes_the_default(askonce, hub):
    assert askonce.json(*QUICK)[0]["n_test"] == 80
    assert not Path("data").exists()
    assert "Downloading" in askonce(*QUICK, "--data", "quora").stderr
    hub.file.unlink()
    for flags in (["--data", "quora"], []):
        (row,) = askonce.json(*QUICK, *flags)
        assert (row["n_test"], row["published_accuracy"]) == (20, 0.6677)


@pytest.mark.parametrize("fault", ["offline", "missing"])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(askonce, hub, monkeypatch, fault):
    if fault == "offline":
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    else:
        hub.file.unlink()
    assert "--data FILE or --data sample" in askonce.error(*QUICK, "--data", "quora")
    assert list(Path("data").iterdir()) == []
