"""Our vectors against sentence-transformers' own, for models as that library saves them."""

import json
from pathlib import Path

import numpy as np
import pytest

from askonce import InputError
from askonce.features.encoders.loading import open_encoder
from benchmarks.toys import TINY, save_random_encoder

TEXTS = ["How do I reset my password?", "Refund?", "why is the sky blue " * 30]
FAMILIES = ["bert", "roberta", "xlm-roberta", "mpnet"]


@pytest.fixture
def saved(tmp_path):
    library = pytest.importorskip("sentence_transformers")
    modules = pytest.importorskip("sentence_transformers.models")

    def save(family="bert", pooling="mean", has_dense=False, **options):
        sizes = TINY | {"initializer_range": 0.2, "pad_token_id": int(family != "bert")}
        network = save_random_encoder(tmp_path / "plain", [*TEXTS, "query:"], family, **sizes)
        steps = [modules.Transformer(network, max_seq_length=40), modules.Pooling(32, pooling)]
        steps += [modules.Dense(32, 8)] * has_dense
        model = library.SentenceTransformer(modules=steps, device="cpu", **options)
        model.save(str(tmp_path / "model"), create_model_card=False)
        return tmp_path / "model", model.encode(TEXTS, normalize_embeddings=True)

    return save


def assert_same_vectors(ours, theirs):
    assert np.vecdot(ours, theirs).min() >= 0.99
    # Random networks give all texts much the same vector, so what differs is compared too.
    assert np.corrcoef((ours - ours.mean(0)).flat, (theirs - theirs.mean(0)).flat)[0, 1] > 0.95


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family(saved, family):
    folder, expected = saved(family)
    assert_same_vectors(open_encoder(folder).encode(TEXTS), expected)


@pytest.mark.parametrize(
    "how",
    [
        *({"pooling": name} for name in ("cls", "max", "lasttoken", "weightedmean")),
        {"has_dense": True},
        {"prompts": {"query": "query: "}, "default_prompt_name": "query"},
    ],
    ids=str,
)
def test_a_models_own_pooling_layers_and_prompt(saved, how):
    folder, expected = saved(**how)
    assert_same_vectors(open_encoder(folder).encode(TEXTS), expected)


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("config.json", {"model_type": "t5"}, "t5"),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative_key"),
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "attention"),
    ],
)
def test_what_would_not_get_its_own_vectors_is_refused(saved, file, change, reason):
    path = saved()[0] / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=reason):
        open_encoder(str(path).removesuffix(file))


def test_an_onnx_file_whose_weights_lie_beside_it(tiny_sentence_encoder, tmp_path):
    import onnx

    whole, folder = Path(tiny_sentence_encoder), tmp_path / "split"
    folder.mkdir()
    (folder / "tokenizer.json").write_bytes((whole / "tokenizer.json").read_bytes())
    network = onnx.load(whole / "model.onnx")
    onnx.save(
        network, folder / "model.onnx", save_as_external_data=True, location="model.onnx_data"
    )
    np.testing.assert_array_equal(*(open_encoder(at).encode(TEXTS) for at in (folder, whole)))


def test_any_object_with_encode_will_do():
    class Lengths:
        def encode(self, texts):
            return [[len(text), 0 if text else np.nan] for text in texts]

    assert open_encoder(Lengths()).encode(["abc"]).tolist() == [[1, 0]]
    with pytest.raises(InputError, match="finite numbers"):
        open_encoder(Lengths()).encode([""])
