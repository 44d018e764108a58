"""The agent network's first and last layer, on a block of rows that are picked from a batch."""

import numpy as np

from emix.compiled import kernel
from emix.learning.kernels.arrays import Floats, Indices, copy_row
from emix.learning.kernels.matmul import add_product

ZERO = np.float32(0)


@kernel
def encode_forward(
    obs: Floats, rows: Indices, codes: Indices, w_in: Floats, gathered: Floats, features: Floats
) -> None:
    """Set features = ReLU(fc1([observation, previous action, agent id])) for these `rows` of `obs`.

    Args:
        codes: [rows, 2]. A one-hot input only selects a row of `w_in`, and these are the two selected.
        w_in: fc1's weights, [inputs + 1, hidden], with the bias added to each agent's row. The last is zeros.
        gathered: Scratch space for the observations.
    """
    for i in range(len(rows)):
        copy_row(obs, rows[i], gathered, i)
        action, agent = codes[i, 0], codes[i, 1]
        for unit in range(features.shape[1]):
            features[i, unit] = w_in[action, unit] + w_in[agent, unit]
    add_product(features, gathered[: len(rows)], w_in, features)
    flat = features.reshape(-1)
    for i in range(flat.size):
        flat[i] = ZERO if flat[i] < ZERO else flat[i]


@kernel
def encode_backward(
    obs: Floats,
    rows: Indices,
    codes: Indices,
    features: Floats,
    d_features: Floats,
    gathered: Floats,
    d_in: Floats,
) -> None:
    """Add to `d_in`, which is laid out as `w_in` is."""
    flat, d_flat = features.reshape(-1), d_features.reshape(-1)
    for i in range(flat.size):
        d_flat[i] = d_flat[i] if flat[i] > ZERO else ZERO
    for i in range(len(rows)):
        copy_row(obs, rows[i], gathered, i)
        for code in (codes[i, 0], codes[i, 1]):
            for unit in range(features.shape[1]):
                d_in[code, unit] += d_features[i, unit]
    d_obs = d_in[: obs.shape[1]]
    add_product(d_obs, gathered[: len(rows)].T, d_features, d_obs)


@kernel
def decode_forward(hidden: Floats, rows: Indices, w_out: Floats, padded: Floats, outputs: Floats) -> None:
    """Set these `rows` of `outputs` to fc2(hidden). `w_out` is [hidden + 1, padded actions], bias last."""
    add_product(w_out[-1:], hidden, w_out, padded[: len(rows)])
    for i in range(len(rows)):
        copy_row(padded, i, outputs, rows[i])


@kernel
def decode_backward(
    hidden: Floats,
    rows: Indices,
    w_out: Floats,
    d_outputs: Floats,
    gathered: Floats,
    d_hidden: Floats,
    d_out: Floats,
) -> None:
    """Add to `d_hidden` and `d_out`. Here `w_out` and `d_out` are [actions, hidden], as torch holds them."""
    for i in range(len(rows)):
        copy_row(d_outputs, rows[i], gathered, i)
    block = gathered[: len(rows)]
    add_product(d_hidden, block, w_out, d_hidden)
    add_product(d_out, block.T, hidden, d_out)
