"""Muon's step (Jordan et al., 2024): a matrix with its singular values all brought close to 1.

Adam moves far along a few directions of a layer and hardly along the rest. This moves as far along each.
"""

import numpy as np
from torch import Tensor

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats, aligned, zeros
from emix.learning.kernels.matmul import LANES, add_product

# Each Newton-Schulz step maps a singular value s to a s + b s³ + c s⁵, with Muon's coefficients.
A, B, C = 3.4445, -4.7750, 2.0315
STEPS = 5
# The steps diverge on a norm above 1, which a far smaller floor allows once the squares underflow.
LEAST_NORM = 1e-7


def orthogonalise(matrix: Tensor) -> Tensor:
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = (matrix.T if is_wide else matrix) / matrix.norm().clamp(min=LEAST_NORM)
    for _ in range(STEPS):
        gram = tall.T @ tall
        tall = A * tall + tall @ (B * gram + C * gram @ gram)
    return tall.T if is_wide else tall


@kernel(fastmath={"contract", "reassoc"})
def orthogonalise_compiled(matrix: Floats) -> Floats:
    rows, columns = matrix.shape
    width = -(-min(rows, columns) // LANES) * LANES  # columns of zeros stay zeros
    tall, following = zeros(max(rows, columns), width), aligned(max(rows, columns), width)
    gram, factor, nothing = aligned(width, width), aligned(width, width), zeros(1, width)
    square_sum = np.float32(0)
    for entry in matrix.reshape(-1):
        square_sum += entry * entry
    scale = np.float32(1 / max(np.sqrt(square_sum), LEAST_NORM))
    # The steps work on a tall matrix, so a wide one is read and written through its transpose.
    view = tall.T[:rows] if rows < columns else tall[:, :columns]
    for i in range(rows):
        for j in range(columns):
            view[i, j] = scale * matrix[i, j]
    for _ in range(STEPS):
        add_product(nothing, tall.T, tall, gram)
        add_product(nothing, gram, gram, factor)
        for i in range(width):
            for j in range(width):
                factor[i, j] = np.float32(B) * gram[i, j] + np.float32(C) * factor[i, j]
            factor[i, i] += np.float32(A)
        add_product(nothing, tall, factor, following)
        tall, following = following, tall
    view, result = tall.T[:rows] if rows < columns else tall[:, :columns], aligned(rows, columns)
    for i in range(rows):
        for j in range(columns):
            result[i, j] = view[i, j]
    return result
