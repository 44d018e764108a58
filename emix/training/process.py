"""The state of the process while it trains: threads, arithmetic and signals."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from emix.errors import EmixError
from emix.training.memory import keep_freed_memory

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# A later signal stops a stuck run at once. An earlier one is an echo of the first, passed on by a parent.
INSIST_AFTER_SECONDS = 2.0


def require_device(device: object) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise EmixError(
            "device=cuda needs a GPU and a CUDA build of torch. `emix doctor` says what is missing."
        )


@contextmanager
def reproducible_arithmetic(device: str = "cpu") -> Iterator[None]:
    """Use one thread, so that results do not depend on how many cores there are."""
    threads, determinism = torch.get_num_threads(), torch.get_deterministic_debug_mode()
    torch.set_num_threads(1)
    if device == "cuda":  # whose threads would add up a gradient in any order
        torch.set_deterministic_debug_mode(determinism or "warn")
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cudnn.allow_tf32 = False
    torch.set_flush_denormal(True)  # decayed gradient moments would otherwise slow every update
    keep_freed_memory()
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_deterministic_debug_mode(determinism)
        torch.set_num_threads(threads)


@contextmanager
def deferred_stop() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM in the yielded list, so that training can stop at a point of its choice."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return
    first_at = 0.0

    def handle(number: int, _: object) -> None:
        nonlocal first_at
        if not received:
            first_at = time.monotonic()
        elif time.monotonic() - first_at > INSIST_AFTER_SECONDS:
            raise SystemExit(128 + number)  # the last checkpoint is whole, whatever is interrupted
        received.append(number)

    previous = [signal.signal(number, handle) for number in STOP_SIGNALS]
    try:
        yield received
    finally:
        for number, handler in zip(STOP_SIGNALS, previous, strict=True):
            signal.signal(number, handler)
