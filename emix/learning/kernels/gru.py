"""One step of the GRU, forwards and backwards, on a block of rows."""

import numpy as np

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats
from emix.learning.kernels.matmul import add_product, add_rows

# The planes of the array in which a step leaves what its backward pass needs, each [rows, hidden].
FEATURES, RESET, UPDATE, CANDIDATE, RECURRENT, HIDDEN = range(6)
PLANES = 6
FAST_MATH = {"contract"}
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


def _lambert_fraction(depth: int) -> tuple[tuple[np.float32, ...], ...]:
    """Expand tanh(x) / x = 1 / (1 + x² / (3 + x² / (5 + ...))) into two polynomials in x²."""
    square = np.polynomial.Polynomial([0, 1])
    top, bottom = square**0, (2 * depth - 1) * square**0
    for odd in range(2 * depth - 3, 0, -2):
        top, bottom = bottom, odd * bottom + square * top
    return tuple(tuple((side.coef[::-1] / bottom.coef[0]).astype(np.float32)) for side in (top, bottom))


# Within float32 rounding of tanh everywhere and, unlike the library's, something the compiler can vectorise.
TANH_TOP, TANH_BOTTOM = _lambert_fraction(12)
TANH_RANGE = np.float32(8.25)


@kernel(fastmath=FAST_MATH, forceinline=True)
def tanh(x: np.float32) -> np.float32:
    x = TANH_RANGE if x > TANH_RANGE else x
    x = -TANH_RANGE if x < -TANH_RANGE else x
    square = x * x
    a, b = TANH_TOP, TANH_BOTTOM
    top = ((((a[0] * square + a[1]) * square + a[2]) * square + a[3]) * square + a[4]) * square + a[5]
    bottom = (((b[0] * square + b[1]) * square + b[2]) * square + b[3]) * square + b[4]
    return x * top / ((bottom * square + b[5]) * square + b[6])


@kernel(fastmath=FAST_MATH)
def gru_forward(previous: Floats, w_gates: Floats, b_gates: Floats, planes: Floats) -> None:
    """Fill the other `planes` from their features and the `previous` hidden state.

    Args:
        w_gates: [6, hidden, hidden]: reset, update and candidate on the features, then on the hidden state.
        b_gates: [4, hidden], for the planes from RESET to RECURRENT. The first two are sums of two.
    """
    features = planes[FEATURES]
    for gate in range(2):
        total = planes[RESET + gate]
        add_product(b_gates[gate : gate + 1], features, w_gates[gate], total)
        add_product(total, previous, w_gates[3 + gate], total)
        flat = total.reshape(-1)
        for i in range(flat.size):
            flat[i] = HALF + HALF * tanh(HALF * flat[i])  # the logistic function
    add_product(b_gates[2:3], features, w_gates[2], planes[CANDIDATE])
    add_product(b_gates[3:], previous, w_gates[5], planes[RECURRENT])

    reset, update = planes[RESET].reshape(-1), planes[UPDATE].reshape(-1)
    candidate, recurrent = planes[CANDIDATE].reshape(-1), planes[RECURRENT].reshape(-1)
    before, hidden = previous.reshape(-1), planes[HIDDEN].reshape(-1)
    for i in range(hidden.size):
        candidate[i] = tanh(candidate[i] + reset[i] * recurrent[i])
    for i in range(hidden.size):
        hidden[i] = candidate[i] + update[i] * (before[i] - candidate[i])


@kernel(fastmath=FAST_MATH)
def gru_backward(
    previous: Floats,
    planes: Floats,
    w_gates: Floats,
    d_hidden: Floats,
    scratch: Floats,
    d_gates: Floats,
    d_bias: Floats,
) -> None:
    """Add one step's share to the weights' gradients, and turn `d_hidden` into that of `previous`.

    Here `w_gates` and `d_gates` are [6, outputs, inputs], as torch holds them. `scratch` is like `planes`,
    and is left with the gradient of each.
    """
    reset, update = planes[RESET].reshape(-1), planes[UPDATE].reshape(-1)
    candidate, recurrent = planes[CANDIDATE].reshape(-1), planes[RECURRENT].reshape(-1)
    before, carried = previous.reshape(-1), d_hidden.reshape(-1)
    d_reset, d_update = scratch[RESET].reshape(-1), scratch[UPDATE].reshape(-1)
    d_candidate, d_recurrent = scratch[CANDIDATE].reshape(-1), scratch[RECURRENT].reshape(-1)
    # Two short loops, since the compiler will not vectorise one that might overlap in too many ways.
    for i in range(carried.size):
        kept, replaced = carried[i] * update[i], carried[i] * (ONE - update[i])
        d_candidate[i] = replaced * (ONE - candidate[i] * candidate[i])
        d_update[i] = replaced * update[i] * (before[i] - candidate[i])
        carried[i] = kept
    for i in range(carried.size):
        d_recurrent[i] = d_candidate[i] * reset[i]
        d_reset[i] = d_recurrent[i] * recurrent[i] * (ONE - reset[i])

    features, d_features = planes[FEATURES], scratch[FEATURES]
    d_features.fill(0)
    for gate in range(3):
        via_features = scratch[RESET + gate]
        via_hidden = scratch[RECURRENT] if gate == 2 else via_features
        add_product(d_features, via_features, w_gates[gate], d_features)
        add_product(d_gates[gate], via_features.T, features, d_gates[gate])
        add_product(d_hidden, via_hidden, w_gates[3 + gate], d_hidden)
        add_product(d_gates[3 + gate], via_hidden.T, previous, d_gates[3 + gate])
    for gate in range(4):
        add_rows(scratch[RESET + gate], d_bias[gate : gate + 1])
