"""Random numbers inside kernels: one SplitMix64 stream per episode, whose whole state is one integer."""

import numpy as np
from numpy.typing import NDArray

from emix.compiled import kernel


@kernel
def uniform(streams: NDArray[np.uint64], slot: int) -> float:
    """Advance `streams[slot]` and return a draw from [0, 1)."""
    streams[slot] += np.uint64(0x9E3779B97F4A7C15)
    bits = streams[slot]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def below(streams: NDArray[np.uint64], slot: int, bound: int) -> int:
    """Return a whole number from 0 to `bound` - 1."""
    return int(uniform(streams, slot) * bound)
