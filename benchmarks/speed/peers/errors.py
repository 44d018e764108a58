from collections.abc import Iterator
from contextlib import contextmanager


class PeerError(Exception):
    """A peer is absent or failed. The measure says so, and goes on without it."""


@contextmanager
def blaming(peer: str) -> Iterator[None]:
    try:
        yield
    except PeerError:
        raise
    except Exception as error:
        raise PeerError(f"{peer} failed: {type(error).__name__}: {error}") from error
