"""Choose the device and the precision that it is quick in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from askonce.errors import ArgumentError, InputError, setting


def choose_device(wanted: str) -> str:
    """`auto` is CUDA, else MPS, else the CPU."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return next(name for name in available if available[name])
    if not available[wanted]:
        raise ArgumentError(f"torch finds no {wanted} device here. Use {setting('device', 'cpu')}.")
    return wanted


def mixed_precision_of(device: str) -> str:
    """accelerate's name for the half precision that the hardware has: emulating it is slower."""
    if device == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bf16"
        return "fp16" if torch.cuda.get_device_capability() >= (7, 0) else "no"
    if device == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return "bf16" if capabilities.get("amx_bf16") or capabilities.get("avx512_bf16") else "no"
    return "no"


def is_out_of_memory(error: RuntimeError) -> bool:
    """By its words, since MPS and cuBLAS raise no class of their own."""
    return "out of memory" in str(error) or "ALLOC_FAILED" in str(error)


def is_too_old(error: RuntimeError) -> bool:
    """Whether torch was built without this GPU's kind, which shows only once it computes."""
    return "no kernel image" in str(error)


@contextmanager
def torch_work(n_jobs: int, device: str = "cpu") -> Iterator[None]:
    """Leave the caller's threads and random state as they were, and explain a full GPU."""
    threads = torch.get_num_threads()
    torch.set_num_threads(n_jobs if n_jobs > 0 else threads)
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count() if device == "cuda" else 0)):
            yield
    except RuntimeError as error:
        if is_too_old(error):
            raise InputError(
                f"This build of torch has no code for the GPU. Use {setting('device', 'cpu')}."
            ) from error
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"The GPU ran out of memory. Try {setting('batch_size', 8)}, fewer trainable_layers, "
            f"or {setting('device', 'cpu')}."
        ) from error
    finally:
        torch.set_num_threads(threads)
