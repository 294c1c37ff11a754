"""A network as a scikit-learn classifier, whose fitted state needs no torch to unpickle."""

import logging
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import train_test_split
from sklearn.utils.validation import check_is_fitted

from askonce.errors import ArgumentError, first_line
from askonce.features.text.pairs import Pairs, as_pairs
from askonce.models.extras import require_extra
from askonce.models.few_pairs import Examples
from askonce.models.inputs import hashes_of
from askonce.models.neural.distillation import Teacher, with_soft_labels
from askonce.models.neural.implied import implied_pairs
from askonce.models.neural.networks.batches import Example
from askonce.models.neural.settings import Checkpoint, Training
from askonce.openmp import avoid_openmp_clash

if TYPE_CHECKING:
    from torch import nn

logger = logging.getLogger("models")

LabelledTexts = tuple[Pairs, NDArray[np.int64]]

_MOST_VALIDATION_PAIRS = 5000


class NeuralClassifier(ClassifierMixin, BaseEstimator, Training, ABC):
    """A family says how text becomes ids and how its network is built; the rest is here.

    After `fit`, `details_` has what a results table says of the model, and the learning curve.
    """

    details_: dict[str, Any]
    implied_hashes_: NDArray[np.uint64] = np.empty(0, dtype=np.uint64)

    @abstractmethod
    def _start(self, pairs: Pairs) -> "nn.Module":
        """Set all that `_encode` and `_rebuild` need, and give the network to train."""

    @abstractmethod
    def _rebuild(self) -> "nn.Module":
        """The same network again, from the fitted state alone, with any weights."""

    @abstractmethod
    def _encode(self, pairs: Pairs) -> list[Example]:
        """The pairs as the network reads them."""

    @abstractmethod
    def _usual_batch_and_rate(self, device: str) -> tuple[int, float]:
        """The batch size and the learning rate to use where those settings are None."""

    def _rate_factors(self, network: Any) -> dict[Any, float]:
        """For the weights that learn at a multiple of the learning rate."""
        return {}

    def _suit_to(self, device: str, network: Any) -> None:
        """Work around what a device can't train."""

    def fit(
        self,
        X: Any,
        y: Any,
        validation: LabelledTexts | None = None,
        checkpoint: Checkpoint | None = None,
        sample_weight: Any = None,
        start: "NeuralClassifier | None" = None,
        held_out: NDArray[np.uint64] | None = None,
        teacher: Teacher | None = None,
    ) -> Self:
        """Without `validation`, a share of the pairs is held out for stopping and calibration.

        `start` is a trained network of this shape, whose weights and vocabulary are taken over.
        `held_out` has the hashes of the pairs that the model will be tested on. Without it, no
        implied or mined pairs are added, since one of them might be a test pair.
        `teacher` is the `predict_proba` of a model to learn from, which labels the mined pairs.
        """
        require_extra("neural")
        avoid_openmp_clash("torch")
        import torch

        from askonce.models.neural.devices import choose_device, torch_work
        from askonce.models.neural.trainer import Labelled, Trainer

        self.check_settings()
        device = choose_device(self.device)
        train = Examples(as_pairs(X), np.asarray(y, dtype=np.int64), sample_weight, len(y))
        if validation is None:
            train, validation = self._hold_out(train)
        if validation and held_out is not None:
            held_out = np.hstack([held_out, hashes_of(validation[0])])
        given, train, soft = train, self._with_implied(train, held_out), None
        implied = len(train.labels) - len(given.labels)
        if teacher:
            train, soft = with_soft_labels(teacher, train, self.mined_neighbours, held_out)
        pairs, labels = train.pairs, train.labels
        weights = None if train.weights is None else train.weights / np.mean(train.weights)
        self.__dict__.pop("_network", None)
        self.details_ = {}
        with torch_work(self.n_jobs, device):
            torch.manual_seed(self.random_state)
            network = self._start(given.pairs) if start is None else self._start_from(start)
            self._suit_to(device, network)
            batch_size, rate = self._usual_batch_and_rate(device)
            batch_size = self.batch_size or batch_size
            rate = rate if self.learning_rate is None else self.learning_rate
            valid = Labelled(self.orders_of(validation[0]), validation[1]) if validation else None
            trainer = Trainer(network, self, device, batch_size, rate, self._rate_factors(network))
            outcome = trainer.run(
                Labelled(self.orders_of(pairs), labels, weights, soft), valid, checkpoint
            )
        self.weights_ = {name: at.cpu().numpy() for name, at in network.state_dict().items()}
        self.calibration_ = outcome.calibration
        self.implied_hashes_ = hashes_of(pairs[len(given.pairs) :])
        self.classes_ = np.array([0, 1])
        self.details_ |= {
            "epochs": outcome.history[-1]["epoch"],
            "batch_size": outcome.batch_size,
            "learning_rate": outcome.learning_rate,
            "implied_pairs": implied,
            "mined_pairs": len(self.implied_hashes_) - implied,
            "trainable_parameters": sum(weight.numel() for weight in trainer.trainable),
            "training_seconds": outcome.seconds,
            "pairs_per_second": outcome.history[-1]["epoch"] * len(labels) / outcome.seconds,
            "trained_pairs": outcome.trained_pairs,
            "history": outcome.history,
        }
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self, "weights_")
        require_extra("neural")
        avoid_openmp_clash("torch")
        from askonce.models.neural.devices import torch_work

        slope, offset = self.calibration_
        with torch_work(self.n_jobs):
            duplicate = expit(slope * self._logits(self.orders_of(as_pairs(X))) + offset)
        return np.column_stack([1 - duplicate, duplicate])

    def predict(self, X: Any) -> NDArray[np.int64]:
        return self.predict_proba(X).argmax(axis=1)

    def orders_of(self, pairs: Pairs) -> list[list[Example]]:
        """The pairs as the network reads them, and with `both_orders` the swapped pairs too."""
        return [self._encode(each) for each in [pairs, pairs[:, ::-1]][: 1 + self.both_orders]]

    def _logits(self, orders: list[list[Example]]) -> NDArray[np.float64]:
        from askonce.models.neural.devices import is_out_of_memory, is_too_old
        from askonce.models.neural.scoring import logits_of

        try:
            return logits_of(self._network, orders)
        except RuntimeError as error:
            if self.device == "cpu" or not (is_out_of_memory(error) or is_too_old(error)):
                raise
            logger.warning("The GPU can't run this model, so the CPU does: %s", first_line(error))
        self.__dict__["_network"] = self._with_weights()
        return logits_of(self._network, orders)

    @cached_property
    def _network(self) -> "nn.Module":
        from askonce.models.neural.devices import choose_device

        return self._with_weights().to(choose_device(self.device))

    def _with_weights(self) -> "nn.Module":
        import torch

        network = self._rebuild()
        network.load_state_dict({name: torch.tensor(at) for name, at in self.weights_.items()})
        return network

    def _start_from(self, start: "NeuralClassifier") -> "nn.Module":
        fitted = {name: value for name, value in vars(start).items() if name.endswith("_")}
        self.__dict__.update(fitted, details_=dict(start.details_))
        try:
            return self._with_weights()
        except (RuntimeError, AttributeError) as error:
            raise ArgumentError(
                "The network to go on from has another shape. Keep its model and its sizes."
            ) from error

    def _with_implied(self, train: Examples, held_out: NDArray[np.uint64] | None) -> Examples:
        if held_out is None or not self.implied_draws:
            return train
        pairs, rows = implied_pairs(
            train.pairs, train.labels, self.implied_draws, held_out, self.random_state
        )
        logger.info("The training pairs' labels imply %s more", f"{len(rows):,}")
        whole = train[np.hstack([np.arange(len(train.labels)), rows])]
        whole.pairs[len(train.labels) :] = pairs
        return whole

    def _hold_out(self, train: Examples) -> tuple[Examples, LabelledTexts | None]:
        labels = train.labels
        count = min(int(self.validation_share * len(labels)), _MOST_VALIDATION_PAIRS)
        if min(count, *np.bincount(labels)) < 2:
            return train, None
        kept, held = train_test_split(
            np.arange(len(labels)), test_size=count, stratify=labels, random_state=self.random_state
        )
        return train[kept], (train.pairs[held], labels[held])

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_network", None)
        return state | {"device": "auto"} if "weights_" in state else state
