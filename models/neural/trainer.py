"""The one training loop, for any network that maps a batch of examples to logits."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list
from numpy.typing import NDArray
from torch import Tensor, nn

from askonce.features.errors import InputError, setting, worded
from askonce.features.progress import chunks, report
from askonce.logs import get_logger
from askonce.models.logistic import UNCALIBRATED, Logits, fit_calibration, mean_log_loss
from askonce.models.neural.batches import Example, Rows, lengths_of, plan_epoch, steps_per_epoch
from askonce.models.neural.devices import mixed_precision_of
from askonce.models.neural.networks.layers import collate
from askonce.models.neural.settings import Checkpoint, Training

logger = get_logger(__name__)

SMALL_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_SCORING_BATCH = 128
_LONG_RUN_SECONDS = 3600
_TIMED_STEPS = 5


class Labelled(NamedTuple):
    """Examples and their 0/1 labels."""

    examples: Sequence[Example]
    labels: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None


@dataclass
class Outcome:
    """How far training has come, and the best that it has found."""

    step: int = 0
    seconds: float = 0
    losses: list[float] = field(default_factory=list)
    history: list[dict[str, float]] = field(default_factory=list)
    best_loss: float = math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    checks_since_best: int = 0
    calibration: tuple[float, float] = UNCALIBRATED


class Trainer:
    """Each step's batch, dropout and learning rate follow from the seed and the step's number.

    So weights, optimiser and `Outcome` are all that a checkpoint needs for the same result.
    """

    def __init__(
        self, network: nn.Module, settings: Training, device: str, batch_size: int, rate: float
    ) -> None:
        self.settings, self.batch_size, self.peak_rate = settings, batch_size, rate
        precision = mixed_precision_of(device) if settings.mixed_precision else "no"
        # accelerate keeps one state for the process, and refuses a second model's other choices.
        AcceleratorState._reset_state(reset_partial_state=True)
        self.accelerator = Accelerator(cpu=device == "cpu", mixed_precision=precision)
        network.to(self.accelerator.device)
        self.trainable = [weight for weight in network.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(
            self.trainable, rate, weight_decay=settings.weight_decay, fused=True
        )
        # With several processes, `synchronised` averages their gradients.
        self.network = network
        self.synchronised, self.optimizer = self.accelerator.prepare(network, optimizer)
        self.outcome = Outcome()
        if (ranks := self.accelerator.num_processes) > 1:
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
        per_epoch = steps_per_epoch(len(train.labels), self.batch_size)
        total = per_epoch * settings.epochs
        checks = settings.checks_per_epoch * settings.epochs
        check_steps = {math.ceil(total * check / checks) for check in range(1, checks + 1)}
        lengths = lengths_of(train.examples) if settings.like_length else None
        if checkpoint and (state := self._from_main(checkpoint.load)):
            self._restore(state)
            logger.info("Resuming at step %d of %d", self.outcome.step, total)

        outcome = self.outcome
        batches: list[Rows] = []
        durations = []
        while outcome.step < total and outcome.checks_since_best != settings.patience:
            start = time.perf_counter()
            epoch, position = divmod(outcome.step, per_epoch)
            if position == 0 or not batches:
                batches = plan_epoch(
                    train.labels,
                    lengths,
                    batch_size=self.batch_size,
                    sampling=settings.sampling,
                    seed=settings.random_state,
                    epoch=epoch,
                )
            self._step(train, batches[position], total)
            durations.append(time.perf_counter() - start)
            outcome.seconds += durations[-1]
            if len(durations) == _TIMED_STEPS:
                self._warn_if_long(float(np.median(durations)) * (total - outcome.step))
            report("Training", outcome.step, total)
            if outcome.step in check_steps:
                self._check(valid, outcome.step / per_epoch)
            if checkpoint and self.accelerator.is_main_process and checkpoint.is_due():
                checkpoint.save(self._state())
        report("Training", total, total)
        self.network.load_state_dict(outcome.best_weights, strict=False)
        return outcome

    def _step(self, train: Labelled, rows: Rows, total: int) -> None:
        settings, step, device = self.settings, self.outcome.step, self.accelerator.device
        rank, ranks = self.accelerator.process_index, self.accelerator.num_processes
        torch.manual_seed(settings.random_state * 2**24 + step * ranks + rank)
        # Processes share each batch, so that their number changes no setting. Batch normalisation
        # needs two pairs, and a batch too small for that is done whole by each.
        own = rows[rank::ranks] if len(rows) >= 2 * ranks else rows
        share = 1 if own is rows else len(own) * ranks / len(rows)
        for group in self.optimizer.param_groups:
            group["lr"] = self.peak_rate * rate_factor(step, total, settings.warmup, settings.decay)
        width = settings.max_tokens if settings.pad_to_max else 0
        batch = collate([train.examples[at] for at in own], device, width)
        logits = self.synchronised.train()(*batch)
        targets = torch.as_tensor(train.labels[own], dtype=torch.float32, device=device)
        weights = None if train.weights is None else targets.new_tensor(train.weights[own])
        loss = nn.functional.binary_cross_entropy_with_logits(logits, targets, weights)
        self.accelerator.backward(loss * share)
        if settings.max_gradient_norm:
            self.accelerator.clip_grad_norm_(self.trainable, settings.max_gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.outcome.losses.append(loss.item())
        self.outcome.step += 1

    def _check(self, valid: Labelled | None, epoch: float) -> None:
        """Add a point to the learning curve, and keep the weights if they are the best so far."""
        outcome = self.outcome
        point = {"epoch": epoch, "training_loss": float(np.mean(outcome.losses))}
        outcome.history.append(point)
        outcome.losses.clear()
        weights = self._changing_weights()
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise InputError(f"Training diverged. Try a lower {setting('learning_rate')}.")
        if valid is None:
            return
        logits = self._from_main(lambda: logits_of(self.network, valid.examples))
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
                worded(python="", command=" with --limit 20000"),
                setting("encoder", SMALL_ENCODER),
                worded(python="", command=" A stopped run goes on with --resume."),
            )

    def _changing_weights(self) -> dict[str, Tensor]:
        frozen = {
            name for name, weight in self.network.named_parameters() if not weight.requires_grad
        }
        weights = self.network.state_dict()
        return {name: weights[name].to("cpu", copy=True) for name in weights if name not in frozen}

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


def logits_of(network: nn.Module, examples: Sequence[Example]) -> Logits:
    """Score in batches of like length, on the network's device."""
    device = next(network.parameters()).device
    order = np.argsort(lengths_of(examples), kind="stable")
    logits = np.empty(len(examples))
    with torch.no_grad():
        for rows in chunks("Running the network", len(order), _SCORING_BATCH):
            batch = collate([examples[at] for at in order[rows]], device)
            logits[order[rows]] = network.eval()(*batch).float().cpu().numpy()
    return logits
