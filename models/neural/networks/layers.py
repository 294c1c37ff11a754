"""What both families of networks are made of."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from askonce.models.neural.networks.batches import Example

WIDTH_STEPS = {"cuda": 16}
"""A batch's width is a multiple of this, since each shape needs its own cuDNN plan and graph."""


class Padded(NamedTuple):
    """Sequences of ids, a row each, and where they are real rather than padding."""

    ids: Tensor
    mask: Tensor


class Batch(NamedTuple):
    """A training step's pairs, as a network's arguments, and what it should give for them."""

    parts: list[Padded]
    targets: Tensor
    weights: Tensor

    def tensors(self) -> list[Tensor]:
        return [*chain(*self.parts), self.targets, self.weights]


def collate(
    examples: Sequence[Example], device: str | torch.device, width: int = 0
) -> list[Padded]:
    """A network's arguments: each of the examples' sequences, padded to one width."""
    lengths = np.array([list(map(len, example)) for example in examples])
    step = 1 if width else WIDTH_STEPS.get(torch.device(device).type, 1)
    width = max(width, math.ceil(lengths.max() / step) * step)
    masks = np.arange(width) < lengths.T[..., np.newaxis]
    ids = np.zeros(masks.shape, dtype=np.int64)
    ids[masks] = [token for part in zip(*examples, strict=True) for row in part for token in row]
    on_device = (torch.from_numpy(array).to(device) for array in (ids, masks))
    return list(map(Padded, *on_device))


def stack(first: Padded, second: Padded) -> Padded:
    """Both questions as one batch, for a network that they share."""
    return Padded(torch.cat([first.ids, second.ids]), torch.cat([first.mask, second.mask]))


def merge(u: Tensor, v: Tensor, agreement: bool) -> Tensor:
    """Two questions' vectors side by side. From those alone, a linear layer can't compare them."""
    return torch.cat([u, v, (u - v).abs(), u * v] if agreement else [u, v], dim=1)


def merged_width(width: int, agreement: bool) -> int:
    """The width of `merge`'s result."""
    return width * (4 if agreement else 2)
