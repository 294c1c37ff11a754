"""Replay a training step's GPU work as one call, since launching its kernels takes the longer."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from askonce.errors import first_line
from askonce.models.neural.networks.layers import Batch

logger = logging.getLogger("models")

Backward = Callable[[Batch], Tensor]
"""Adds a batch's gradients to those of the weights, and gives the figures to report."""


class Recording(NamedTuple):
    """`replay` works on what is then in `batch`, and writes to `figures`."""

    replay: Callable[[], None]
    batch: Batch
    figures: Tensor


class Recorder:
    """Its graphs share their memory, so each one's figures last only until the next replay."""

    def __init__(self) -> None:
        self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def run_and_record(self, backward: Backward, batch: Batch) -> tuple[Tensor, Recording]:
        """The plain run comes first, since kernels can't be loaded or planned while recording."""
        self._stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._stream):
                figures = backward(batch)
        finally:
            torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream), _refusing_to_wait():
            return figures, Recording(graph.replay, batch, backward(batch))


class CudaGraphs:
    """A graph for each shape of batch. The gradients must be zeroed in place, never dropped."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._optimizer = optimizer
        self._recorder: Recorder | None = Recorder()
        self._recordings: dict[tuple[torch.Size, ...], Recording] = {}

    def run(self, backward: Backward, batch: Batch) -> Tensor:
        """What `backward(batch)` does. If it can't be recorded, it runs as it is from then on."""
        shapes = tuple(tensor.shape for tensor in batch.tensors())
        if recording := self._recordings.get(shapes):
            for recorded, tensor in zip(recording.batch.tensors(), batch.tensors(), strict=True):
                recorded.copy_(tensor)
            recording.replay()
            return recording.figures
        if self._recorder:
            try:
                figures, self._recordings[shapes] = self._recorder.run_and_record(backward, batch)
                return figures
            except RuntimeError as error:
                logger.info("Going on without CUDA graphs: %s", first_line(error))
            # Outside the handler, whose traceback holds on to memory that may be short.
            self._recorder, self._recordings = None, {}
            self._optimizer.zero_grad()
        return backward(batch)


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    """Some encoders wait for the GPU in mid-step. CUDA's own refusal would leave torch unusable."""
    mode = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(mode)
