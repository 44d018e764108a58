"""A quick start for commands that import torch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the garbage collector off what is made here. Walking torch's costs a third of a job's start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
