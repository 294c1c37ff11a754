"""The one training loop, for any network that maps a batch of examples to logits."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import InitProcessGroupKwargs, broadcast_object_list
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from askonce.errors import InputError, for_caller, setting
from askonce.models.logistic import UNCALIBRATED, fit_calibration, mean_log_loss
from askonce.models.neural.cuda_graphs import CudaGraphs
from askonce.models.neural.devices import mixed_precision_of
from askonce.models.neural.easy_pairs import draw_by_error
from askonce.models.neural.losses import logits_and_loss
from askonce.models.neural.networks.batches import (
    Example,
    Rows,
    lengths_of,
    plan_epoch,
    steps_per_epoch,
)
from askonce.models.neural.networks.layers import Batch, collate
from askonce.models.neural.scoring import logits_of
from askonce.models.neural.settings import Checkpoint, Training
from askonce.progress import report

logger = logging.getLogger("models")

SMALL_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"

# The other processes wait while the first scores, saves, or makes the ensemble's other part.
_LONGEST_WAIT = timedelta(days=7)
_LONG_RUN_SECONDS = 3600
_TIMED_STEPS = 5


class Labelled(NamedTuple):
    """The pairs' examples in each order that the network reads, and their 0/1 labels.

    `soft_labels` has probabilities to learn in their place.
    """

    orders: Sequence[Sequence[Example]]
    labels: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None
    soft_labels: NDArray[np.float64] | None = None

    def examples(self, rows: Rows, epoch: int) -> list[Example]:
        """Each pair takes its next order in the next epoch."""
        return [self.orders[(at + epoch) % len(self.orders)][at] for at in rows]

    def targets(self, rows: Rows) -> NDArray[Any]:
        return (self.labels if self.soft_labels is None else self.soft_labels)[rows]


@dataclass
class Outcome:
    """How far training has come, and the best that it has found."""

    batch_size: int
    learning_rate: float
    step: int = 0
    seconds: float = 0
    losses: list[float] = field(default_factory=list)
    accuracies: list[float] = field(default_factory=list)
    history: list[dict[str, float]] = field(default_factory=list)
    best_loss: float = math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    averages: dict[str, Tensor] = field(default_factory=dict)
    checks_since_best: int = 0
    calibration: tuple[float, float] = UNCALIBRATED
    errors: Tensor | None = None
    """With `skip_easy`, each pair's error when it was last scored, and NaN before that."""
    trained_pairs: int = 0


class Trainer:
    """Each step's batch, dropout and learning rate follow from the seed and the step's number.

    So weights, optimiser and `Outcome` are all that a checkpoint needs for the same result.
    """

    def __init__(
        self,
        network: nn.Module,
        settings: Training,
        device: str,
        batch_size: int,
        rate: float,
        rate_factors: Mapping[nn.Parameter, float],
    ) -> None:
        self.settings = settings
        precision = mixed_precision_of(device) if settings.mixed_precision else "no"
        # accelerate keeps one state for the process, and refuses a second model's other choices.
        AcceleratorState._reset_state(reset_partial_state=True)
        waiting = InitProcessGroupKwargs(timeout=_LONGEST_WAIT)
        self.accelerator = Accelerator(
            cpu=device == "cpu", mixed_precision=precision, kwargs_handlers=[waiting]
        )
        network.to(self.accelerator.device)
        self.trainable = [weight for weight in network.parameters() if weight.requires_grad]
        by_factor: dict[float, list[nn.Parameter]] = {}
        for weight in self.trainable:
            by_factor.setdefault(rate_factors.get(weight, 1), []).append(weight)
        groups = [{"params": weights, "factor": factor} for factor, weights in by_factor.items()]
        optimizer = torch.optim.AdamW(groups, rate, weight_decay=settings.weight_decay, fused=True)
        # With several processes, `synchronised` averages their gradients.
        self.network = network
        self.synchronised, self.optimizer = self.accelerator.prepare(network, optimizer)
        self.outcome = Outcome(batch_size, rate)
        ranks = self.accelerator.num_processes
        # Skipping pairs would give nearly each batch a shape, and so a graph, of its own.
        use_graphs = settings.cuda_graphs and not settings.skip_easy
        use_graphs &= device == "cuda" and ranks == 1
        self.graphs = CudaGraphs(optimizer) if use_graphs else None
        if ranks > 1:
            device += f" in {ranks} processes"
        logger.info(
            "Training %s parameters on %s in %s, in batches of %d",
            f"{sum(weight.numel() for weight in self.trainable):,}",
            *(device, "fp32" if precision == "no" else precision, batch_size),
        )

    def run(
        self, train: Labelled, valid: Labelled | None, checkpoint: Checkpoint | None
    ) -> Outcome:
        """Train, and leave the network with its best weights, or without patience its last."""
        settings = self.settings
        state = checkpoint and self._from_main(checkpoint.load)
        if state:
            # With its batch size and rate, since the usual ones differ between devices.
            self._restore(state)
        elif settings.skip_easy:
            self.outcome.errors = torch.full([len(train.labels)], math.nan, dtype=torch.float64)
        outcome = self.outcome
        per_epoch = steps_per_epoch(len(train.labels), outcome.batch_size)
        total = per_epoch * settings.epochs
        checks = settings.checks_per_epoch * settings.epochs
        check_steps = {math.ceil(total * check / checks) for check in range(1, checks + 1)}
        lengths = lengths_of(train.orders[0]) if settings.like_length else None
        if state:
            logger.info("Resuming at step %d of %d", outcome.step, total)

        batches: list[Rows] = []
        durations = []
        while outcome.step < total and outcome.checks_since_best != settings.patience:
            start = time.perf_counter()
            epoch, position = divmod(outcome.step, per_epoch)
            if position == 0 or not batches:
                batches = plan_epoch(
                    train.labels,
                    lengths,
                    batch_size=outcome.batch_size,
                    sampling=settings.sampling,
                    seed=settings.random_state,
                    epoch=epoch,
                )
            self._step(train, batches[position], epoch, total)
            if settings.averaging:
                self._average(max(1 / outcome.step, min(1 / (settings.averaging * total), 1)))
            durations.append(time.perf_counter() - start)
            outcome.seconds += durations[-1]
            if len(durations) == _TIMED_STEPS:
                self._warn_if_long(float(np.median(durations)) * (total - outcome.step))
            report("Training", outcome.step, total)
            if outcome.step in check_steps:
                with self._averaged():
                    self._check(valid, outcome.step / per_epoch)
            if checkpoint and self.accelerator.is_main_process and checkpoint.is_due():
                checkpoint.save(self._state())
        report("Training", total, total)
        self.network.load_state_dict(outcome.best_weights, strict=False)
        return outcome

    def _step(self, train: Labelled, rows: Rows, epoch: int, total: int) -> None:
        settings, step = self.settings, self.outcome.step
        rank, ranks = self.accelerator.process_index, self.accelerator.num_processes
        torch.manual_seed(settings.random_state * 2**24 + step * ranks + rank)
        # Processes share each batch, so that their number changes no setting. Batch normalisation
        # needs two pairs, and a batch too small for that is done whole by each.
        own = rows[rank::ranks] if len(rows) >= 2 * ranks else rows
        share = 1 if own is rows else len(own) * ranks / len(rows)
        rate = self.outcome.learning_rate * rate_factor(
            step, total, settings.warmup, settings.decay
        )
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["factor"]
        batch_rows, stands_for = self._harder(train, own, epoch)
        logits, loss = self._learn(train, batch_rows, stands_for, epoch, share)
        targets = train.targets(batch_rows)
        if self.outcome.errors is not None:
            self.outcome.errors.numpy()[batch_rows] = abs(expit(logits) - targets)
        right = (logits >= 0) == (targets >= 0.5)
        self.outcome.accuracies.append(float(np.average(right, weights=stands_for)))
        self.outcome.losses.append(loss)
        self.outcome.trained_pairs += len(batch_rows)
        self.outcome.step += 1

    def _harder(self, train: Labelled, rows: Rows, epoch: int) -> tuple[Rows, NDArray[np.float64]]:
        """Those of a batch's rows to train on, and their weights."""
        if self.outcome.errors is None:
            return rows, np.ones(len(rows))
        errors = self.outcome.errors.numpy()
        if len(new := rows[np.isnan(errors[rows])]):
            logits = logits_of(self.network, [train.examples(new, epoch)])
            errors[new] = abs(expit(logits) - train.targets(new))
        drawn, weights = draw_by_error(errors[rows], np.random.default_rng(torch.initial_seed()))
        return rows[drawn], weights

    def _learn(
        self, train: Labelled, rows: Rows, weights: NDArray[np.float64], epoch: int, share: float
    ) -> tuple[NDArray[np.float64], float]:
        """Move the network's weights, and give the logits and the loss from before that."""
        settings, device = self.settings, self.accelerator.device
        width = settings.max_tokens if settings.pad_to_max else 0
        targets = torch.as_tensor(train.targets(rows), dtype=torch.float32, device=device)
        weights = weights if train.weights is None else weights * train.weights[rows]
        parts = collate(train.examples(rows, epoch), device, width)
        batch = Batch(parts, targets, targets.new_tensor(weights))
        backward = partial(self._backward, share=share)
        figures = self.graphs.run(backward, batch) if self.graphs else backward(batch)
        if settings.max_gradient_norm:
            self.accelerator.clip_grad_norm_(self.trainable, settings.max_gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=self.graphs is None)
        *logits, loss = figures.tolist()
        return np.array(logits), loss

    def _backward(self, batch: Batch, share: float) -> Tensor:
        """Add up the batch's gradients, and give its logits with its loss after them."""
        output = self.synchronised.train()(*batch.parts)
        logits, loss = logits_and_loss(output, batch.targets, batch.weights)
        self.accelerator.backward(loss * share)
        return torch.hstack([logits, loss]).detach()

    def _average(self, share: float) -> None:
        """Move the running average of the weights so far towards the present ones."""
        averages = self.outcome.averages
        for name, weight in self._changing().items():
            if name in averages and weight.is_floating_point():
                averages[name] = averages[name].to(weight.device).lerp_(weight, share)
            else:
                averages[name] = weight.clone()

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        present = self._changing_weights() if self.outcome.averages else {}
        self.network.load_state_dict(self.outcome.averages, strict=False)
        yield
        self.network.load_state_dict(present, strict=False)

    def _check(self, valid: Labelled | None, epoch: float) -> None:
        """Add a point to the learning curve, and keep the weights if they are the best so far."""
        outcome = self.outcome
        point = {"epoch": epoch, "training_loss": float(np.mean(outcome.losses))}
        point["training_accuracy"] = float(np.mean(outcome.accuracies))
        outcome.history.append(point)
        outcome.losses, outcome.accuracies = [], []
        weights = self._changing_weights()
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise InputError(f"Training diverged. Try a lower {setting('learning_rate')}.")
        if valid is None:
            outcome.best_weights = weights
            return
        logits = self._from_main(lambda: logits_of(self.network, valid.orders))
        calibrate = self.settings.calibrate
        slope, offset = fit_calibration(logits, valid.labels) if calibrate else UNCALIBRATED
        # Judged after calibration: a network can grow overconfident while it still ranks better.
        loss = mean_log_loss(slope * logits + offset, valid.labels)
        accuracy = float(np.mean((slope * logits + offset >= 0) == valid.labels))
        point |= {"validation_loss": loss, "validation_accuracy": accuracy}
        logger.info("Epoch %.1f: validation accuracy %.4f, log loss %.4f", epoch, accuracy, loss)
        if loss < outcome.best_loss or self.settings.patience is None:
            outcome.best_loss, outcome.best_weights = loss, weights
            outcome.calibration, outcome.checks_since_best = (slope, offset), 0
        else:
            outcome.checks_since_best += 1

    def _from_main(self, work: Callable[[], Any]) -> Any:
        """One process's result for all, so that they resume and stop at the same step."""
        return broadcast_object_list([work() if self.accelerator.is_main_process else None])[0]

    def _warn_if_long(self, seconds: float) -> None:
        if self.accelerator.device.type == "cpu" and seconds > _LONG_RUN_SECONDS:
            logger.warning(
                "This will take about %.1f hours on this CPU. For less, train on fewer pairs%s, or "
                "give a bte model a smaller encoder: %s.%s",
                seconds / 3600,
                for_caller(python="", command=" with --limit 20000"),
                setting("encoder", SMALL_ENCODER),
                for_caller(python="", command=" A stopped run goes on with --resume."),
            )

    def _changing_weights(self) -> dict[str, Tensor]:
        return {name: weight.to("cpu", copy=True) for name, weight in self._changing().items()}

    def _changing(self) -> dict[str, Tensor]:
        frozen = {
            name for name, weight in self.network.named_parameters() if not weight.requires_grad
        }
        weights = self.network.state_dict()
        return {name: weights[name] for name in weights if name not in frozen}

    def _state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return {
            "weights": self._changing_weights(),
            "optimizer": self.optimizer.state_dict(),
            "scaler": scaler.state_dict() if scaler else None,
            "outcome": vars(self.outcome),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        self.outcome = Outcome(**state["outcome"])


def rate_factor(step: int, total: int, warmup: float, decay: bool) -> float:
    """The share of the peak learning rate: a straight rise, then a straight fall to zero."""
    rising = math.ceil(warmup * total)
    if step < rising:
        return (step + 1) / rising
    return (total - step) / (total - rising) if decay else 1
