"""Our own models' names and settings: `xgb_lexical`, `fusion`, `ensemble`, `tuned_encoder`."""

from typing import Any

from sklearn.pipeline import FeatureUnion, Pipeline

from askonce.errors import ArgumentError
from askonce.features.encoders.loading import DEFAULT_ENCODER
from askonce.features.handcrafted.basic import BasicFeatures
from askonce.features.handcrafted.fuzzy import FuzzyFeatures
from askonce.features.pairwise.judged import JudgedSimilarity
from askonce.features.pairwise.overlap import OverlapFeatures
from askonce.features.tfidf.agreement import TfidfAgreement
from askonce.models.classical.boosting import BoostedTrees
from askonce.models.classical.extra_columns import WithColumns, column_names
from askonce.models.classical.settings import OUR_TREES
from askonce.models.entry import Entry, Resources, Settings
from askonce.models.ours.anchored import AnchoredTrees
from askonce.models.ours.embedding_vote import EmbeddingVote
from askonce.models.ours.ensemble import Ensemble
from askonce.models.pair_classifier import PairClassifier
from askonce.models.registry.neural import BteEntry, TunedEncoderEntry

_TREES: Settings = {
    key: value
    for key, value in BoostedTrees(**OUR_TREES).get_params().items()
    if key not in ("n_jobs", "random_state")
}
_FUSION_PREFIX = "fusion."

REUSE_SETTINGS = ("fusion_run", "bte_run", "other_runs")
"""They name saved runs for the ensemble: in the place of its two members, and beside them."""


class LexicalEntry:
    """Trees over all that can be learned from the training pairs' own words."""

    group = "ours"
    uses_vectors = False
    uses_torch = False

    def defaults(self, recipe: str) -> Settings:
        return _TREES | {"max_terms": 3000, "features": None}

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        features, trees = _lexical_features(settings, resources), _trees(settings, resources)
        return PairClassifier(_pipeline(features, trees, settings), calibrate=True)


class FusionEntry(LexicalEntry):
    """The lexical features and a sentence encoder's, under trees that start from `default`."""

    def defaults(self, recipe: str) -> Settings:
        return super().defaults(recipe) | {
            "encoder": DEFAULT_ENCODER,
            "start": "default",
            "judge_up_to": 5000,
        }

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        encoder, jobs = settings["encoder"], resources.jobs
        features = [
            ("similarity", JudgedSimilarity(encoder, jobs, settings["judge_up_to"])),
            ("vote", EmbeddingVote(encoder, random_state=resources.seed, n_jobs=jobs)),
            *_lexical_features(settings, resources),
        ]
        trees = AnchoredTrees(_trees(settings, resources), settings["start"])
        return PairClassifier(_pipeline(features, trees, settings))


class EnsembleEntry:
    """It has `bte_cnn_matched`'s settings as they are, and `fusion`'s as `fusion.KEY`."""

    group = "ours"
    uses_vectors = False
    uses_torch = True

    _fusion, _bte = FusionEntry(), BteEntry("cnn", "matched")

    def defaults(self, recipe: str) -> Settings:
        fusion = {_FUSION_PREFIX + key: at for key, at in self._fusion.defaults(recipe).items()}
        del fusion[_FUSION_PREFIX + "features"]
        return self._bte.defaults(recipe) | fusion | dict.fromkeys(REUSE_SETTINGS)

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        if any(settings.get(key) for key in REUSE_SETTINGS):
            raise ArgumentError("Only `askonce run` reuses saved runs in the ensemble.")
        fusion = {
            key: settings.get(_FUSION_PREFIX + key) for key in self._fusion.defaults("default")
        }
        bte = {key: settings[key] for key in self._bte.defaults("default")}
        members = self._fusion.build(fusion, resources), self._bte.build(bte, resources)
        return PairClassifier(Ensemble(members[0].estimator, members[1].estimator, resources.seed))


def fusion_key(name: str, key: str) -> str | None:
    """What one of `fusion`'s settings is called in this model, if it has a `fusion` inside."""
    return {"fusion": key, "ensemble": _FUSION_PREFIX + key}.get(name)


def _lexical_features(settings: Settings, resources: Resources) -> list[tuple[str, Any]]:
    return [
        ("overlap", OverlapFeatures()),
        ("basic", BasicFeatures()),
        ("fuzzy", FuzzyFeatures(resources.jobs)),
        ("char", TfidfAgreement("char", (2, 3), settings["max_terms"], resources.jobs)),
        ("word", TfidfAgreement("word", (1, 2), settings["max_terms"])),
    ]


def _trees(settings: Settings, resources: Resources) -> BoostedTrees:
    chosen = {key: settings[key] for key in _TREES}
    return BoostedTrees(**chosen, n_jobs=resources.jobs, random_state=resources.seed)


def _pipeline(features: list[tuple[str, Any]], classifier: Any, settings: Settings) -> Pipeline:
    union = FeatureUnion(features, verbose_feature_names_out=False)
    if columns := column_names(settings["features"]):
        union = WithColumns(union, columns)
    return Pipeline([("features", union), ("classifier", classifier)])


ENTRIES: dict[str, Entry] = {
    "xgb_lexical": LexicalEntry(),
    "fusion": FusionEntry(),
    "ensemble": EnsembleEntry(),
    "tuned_encoder": TunedEncoderEntry(),
}
