"""The optimiser's step in one pass. In torch it is dozens of small calls, which cost more than the sums."""

import numpy as np

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats, Indices
from emix.learning.orthogonal import orthogonalise_compiled

ONE = np.float32(1)


@kernel
def find_changes(
    state: tuple[Floats, Floats, Floats],
    factors: Floats,
    blocks: Indices,
    rates: Floats,
    changes: Floats,
) -> None:
    """Update the moments, and fill `changes` with what to subtract from the parameters.

    Args:
        state: The gradient, its mean and its mean square. The gradient is overwritten.
        factors: The gradient's clipping, each moment's decay and its correction for bias, and ε.
        blocks: For each parameter, its first entry, its size, and its rows if Muon takes it or else 0.
    """
    gradient, mean, mean_square = state
    clip, momentum, alpha, mean_bias, square_bias, eps = factors
    for i in range(len(gradient)):
        gradient[i] *= clip
        mean[i] += (ONE - momentum) * (gradient[i] - mean[i])
        mean_square[i] += (ONE - alpha) * (gradient[i] * gradient[i] - mean_square[i])
    for number in range(len(blocks)):
        first, size, rows = blocks[number]
        block = slice(first, first + size)
        change, ahead, means, squares = changes[block], gradient[block], mean[block], mean_square[block]
        if rows:
            for i in range(size):
                ahead[i] += momentum * (means[i] - ahead[i])
            direction = orthogonalise_compiled(ahead.reshape(rows, -1)).reshape(-1)
            for i in range(size):
                change[i] = rates[number] * direction[i]
        else:
            for i in range(size):
                change[i] = rates[number] * (means[i] / mean_bias) / (np.sqrt(squares[i] / square_bias) + eps)
