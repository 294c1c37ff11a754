"""What a training step minimises."""

from torch import Tensor
from torch.nn import functional

# With the bi-encoder's slope, this makes the scale of 20 that is usual for ranking by cosine.
_RANKING_SCALE = 2


def logits_and_loss(output: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The pairs' own logits, and their log loss.

    `output` may be a matrix, of each first question with every second one. A duplicate must then
    also rank above the rest of its batch. Labelled pairs look alike, so they alone would let a
    search's unrelated texts drift together.
    """
    logits = output.diagonal() if output.ndim == 2 else output
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    if output.ndim == 2:
        scaled = _RANKING_SCALE * output
        losses = losses - targets * (scaled.log_softmax(0) + scaled.log_softmax(1)).diagonal() / 2
    return logits, (losses * weights).mean()
