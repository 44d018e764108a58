"""A standard deviation by rows, which torch takes many times longer over."""

import numpy as np

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats

ZERO = np.float32(0)


@kernel(fastmath={"contract", "reassoc"})
def row_deviations(x: Floats) -> Floats:
    """Return `x.std(1)`."""
    deviations, size = np.empty(len(x), np.float32), np.float32(x.shape[1])
    for row in range(len(x)):
        total = squares = ZERO
        for i in range(x.shape[1]):
            total += x[row, i]
        mean = total / size
        for i in range(x.shape[1]):
            squares += (x[row, i] - mean) * (x[row, i] - mean)
        deviations[row] = np.sqrt(squares / size)
    return deviations
