"""The neural models' names, and their two recipes."""

from dataclasses import dataclass

from askonce.errors import ArgumentError
from askonce.models.entry import Resources, Settings
from askonce.models.neural.bte_classifier import HEADS, SETUPS, BteClassifier
from askonce.models.neural.deep_classifier import BRANCHES_AND_BLOCKS, DeepClassifier
from askonce.models.neural.tuned_encoder import TunedEncoder
from askonce.models.pair_classifier import PairClassifier

TEACHER = "teacher"
"""The setting that names a saved run to learn from."""

_NOT_SETTINGS = {"random_state", "n_jobs", "head", "setup", "architecture", "vectors"}

# Both papers train with plain Adam at one rate, on padded batches, for a fixed number of epochs.
_PLAIN_TRAINING: Settings = {
    "weight_decay": 0,
    "warmup": 0,
    "decay": False,
    "max_gradient_norm": None,
    "like_length": False,
    "pad_to_max": True,
    "validation_share": 0,
    "checks_per_epoch": 1,
    "patience": None,
    "calibrate": False,
    "mixed_precision": False,
    "agreement": False,
}
_BTE: dict[str, Settings] = {
    "default": {"detokenize": True, "cuda_graphs": True},
    "paper": _PLAIN_TRAINING
    | {
        "epochs": 12,
        "batch_size": 8,
        "learning_rate": 1e-5,
        "sampling": "weighted",
        "dropout": 0.1,
        "train_embeddings": True,
    },
}
# Two vectors that were made apart are compared only above the encoder, where all is new.
_SIAMESE: dict[str, Settings] = {"default": {"hidden_width": 256, "head_rate": 5}, "paper": {}}
_DEEP: dict[str, Settings] = {
    "default": {
        "epochs": 6,
        "width": 128,
        "like_length": False,
        "mixed_precision": False,
        "checks_per_epoch": 1,
        "patience": 2,
        "both_orders": True,
        "mark_shared": True,
        "fine_marks": True,
        "pooling": "max",
        "embedding_from_vectors": True,
        "averaging": 0.1,
        "mined_neighbours": 3,
    },
    "paper": _PLAIN_TRAINING
    | {
        "epochs": 150,
        "batch_size": 300,
        "learning_rate": 1e-3,
        "sampling": "shuffled",
        "min_count": 1,
        "tokenizer": "treebank",
        "shared": False,
    },
}


def _settings_of(estimator: BteClassifier | DeepClassifier) -> Settings:
    parameters = estimator.get_params()
    return {key: value for key, value in parameters.items() if key not in _NOT_SETTINGS}


@dataclass(frozen=True)
class BteEntry:
    """One of paper S's four networks."""

    head: str
    setup: str
    group = "neural"
    uses_torch = True
    uses_vectors = False

    def defaults(self, recipe: str) -> Settings:
        settings = _settings_of(BteClassifier()) | _BTE[recipe]
        del settings["mined_neighbours"]
        if self.setup == "siamese":
            # A Siamese network reads each question without the other.
            del settings["mark_shared"]
            return settings | {"max_tokens": 32} | _SIAMESE[recipe]
        del settings["agreement"]
        return settings

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        estimator = BteClassifier(
            head=self.head, setup=self.setup, random_state=resources.seed, n_jobs=resources.jobs
        )
        own = {key: settings[key] for key in settings if key != "recipe"}
        return PairClassifier(estimator.set_params(**own))


class TunedEncoderEntry:
    """A sentence encoder that is fine-tuned on the pairs. It has one recipe."""

    group = "ours"
    uses_torch = True
    uses_vectors = False

    def defaults(self, recipe: str) -> Settings:
        unused = {"mined_neighbours", "mark_shared", "agreement", "both_orders"}
        unused |= {"hidden_width", "head_rate", "skip_easy"}
        settings = _settings_of(TunedEncoder(cuda_graphs=True))
        return {key: at for key, at in settings.items() if key not in unused}

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        own = {key: settings[key] for key in settings if key != "recipe"}
        return PairClassifier(
            TunedEncoder(random_state=resources.seed, n_jobs=resources.jobs, **own)
        )


@dataclass(frozen=True)
class DeepEntry:
    """One of paper A's four networks. `glove` gives it other vectors than the run's."""

    architecture: int
    group = "neural"
    uses_torch = True

    @property
    def uses_vectors(self) -> bool:
        return self.architecture > 1

    def defaults(self, recipe: str) -> Settings:
        both_recipes = {"max_tokens": 40, "dropout": 0.2, "glove": None, TEACHER: None}
        settings = _settings_of(DeepClassifier()) | both_recipes | _DEEP[recipe]
        # They leave out the padding, so no two of their steps have one shape.
        del settings["cuda_graphs"]
        # Batch normalisation would learn the hard pairs' statistics.
        del settings["skip_easy"]
        return settings

    def build(self, settings: Settings, resources: Resources) -> PairClassifier:
        if settings.get(TEACHER):
            raise ArgumentError(
                "Only a run takes a teacher's folder. Give fit teacher=model.predict_proba instead."
            )
        estimator = DeepClassifier(
            architecture=self.architecture,
            vectors=settings["glove"] or resources.vectors,
            random_state=resources.seed,
            n_jobs=resources.jobs,
        )
        own = {key: settings[key] for key in settings if key not in ("recipe", "glove", TEACHER)}
        return PairClassifier(estimator.set_params(**own))


ENTRIES: dict[str, BteEntry | DeepEntry] = {
    **{f"deep_arch{number}": DeepEntry(number) for number in BRANCHES_AND_BLOCKS},
    **{f"bte_{head}_{setup}": BteEntry(head, setup) for head in HEADS for setup in SETUPS},
}
