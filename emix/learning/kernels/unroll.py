"""The agent network through time.

Episodes are taken longest first, so those still alive at any step are the first rows of the step before.
"""

import numpy as np

from emix.compiled import kernel
from emix.learning.kernels.gru import HIDDEN, PLANES, step_backward, step_forward
from emix.learning.kernels.matmul import Floats, add_product


@kernel
def unroll_forward(
    obs: Floats,
    actions: np.ndarray,
    starts: np.ndarray,
    alive: np.ndarray,
    weights: tuple[Floats, ...],
    inputs: Floats,
    tape: Floats,
    outputs: Floats,
) -> None:
    """Fill `outputs`, [S, N, A], for episodes that begin at the slots `starts`, `alive[t]` of them at step t.

    `inputs` and `tape` keep every step for the backward pass. If they are shorter they are used in a circle.
    """
    w_in, w_gates, b_gates, w_out, b_out = weights
    n_agents, n_actions, width = outputs.shape[1], outputs.shape[2], w_in.shape[1]
    previous = np.zeros((alive[0] * n_agents, width), np.float32)
    padded = np.empty((len(previous), w_out.shape[1]), np.float32)
    no_actions = np.full(n_agents, -1)
    first = 0
    for t in range(len(alive)):
        rows = alive[t] * n_agents
        if first + rows > len(inputs):
            first = 0
        block, planes = inputs[first : first + rows], _planes(tape, first, rows)
        block.fill(0)
        for episode in range(alive[t]):
            slot = starts[episode] + t
            _write_inputs(obs[slot], actions[slot - 1] if t else no_actions, block, episode * n_agents)
        step_forward(block, previous[:rows], w_in, w_gates, b_gates, planes)
        previous = planes[HIDDEN]
        add_product(b_out, previous, w_out, padded[:rows])
        for episode in range(alive[t]):
            for agent in range(n_agents):
                for action in range(n_actions):
                    outputs[starts[episode] + t, agent, action] = padded[episode * n_agents + agent, action]
        first += rows


@kernel
def unroll_backward(
    d_outputs: Floats,
    starts: np.ndarray,
    alive: np.ndarray,
    w_gates: Floats,
    w_out: Floats,
    inputs: Floats,
    tape: Floats,
    gradients: tuple[Floats, ...],
) -> None:
    """Add to `gradients` those of the first layer, the gates, their biases and the last layer's weights."""
    d_in, d_gates, d_bias, d_out = gradients
    n_agents, n_actions, width = d_outputs.shape[1], d_outputs.shape[2], w_out.shape[1]
    most = alive[0] * n_agents
    at_start, d_hidden = np.zeros((most, width), np.float32), np.zeros((most, width), np.float32)
    d_block, scratch = np.empty((most, n_actions), np.float32), np.empty((PLANES * most, width), np.float32)
    first = len(inputs)
    for t in range(len(alive) - 1, -1, -1):
        rows = alive[t] * n_agents
        first -= rows
        planes, previous = _planes(tape, first, rows), at_start
        if t:
            earlier_rows = alive[t - 1] * n_agents
            previous = _planes(tape, first - earlier_rows, earlier_rows)[HIDDEN]
        for episode in range(alive[t]):
            for agent in range(n_agents):
                for action in range(n_actions):
                    d_block[episode * n_agents + agent, action] = d_outputs[
                        starts[episode] + t, agent, action
                    ]
        carried = d_hidden[:rows]
        add_product(carried, d_block[:rows], w_out, carried)
        add_product(d_out, d_block[:rows].T, planes[HIDDEN], d_out)
        block, work = inputs[first : first + rows], _planes(scratch, 0, rows)
        step_backward(block, previous[:rows], planes, w_gates, carried, work, d_in, d_gates, d_bias)


@kernel
def act(
    obs: Floats,
    previous_actions: np.ndarray,
    active: np.ndarray,
    weights: tuple[Floats, ...],
    hidden: Floats,
    outputs: Floats,
) -> None:
    """Advance `hidden`, [E, N, hidden], by one step and fill `outputs`, for the active episodes alone."""
    w_in, w_gates, b_gates, w_out, b_out = weights
    n_agents, width = hidden.shape[1:]
    episodes = [episode for episode in range(len(active)) if active[episode]]
    rows = len(episodes) * n_agents
    inputs, previous = np.zeros((rows, len(w_in)), np.float32), np.empty((rows, width), np.float32)
    planes, padded = np.empty((PLANES, rows, width), np.float32), np.empty((rows, w_out.shape[1]), np.float32)
    for i, episode in enumerate(episodes):
        _write_inputs(obs[episode], previous_actions[episode], inputs, i * n_agents)
        for agent in range(n_agents):
            for unit in range(width):
                previous[i * n_agents + agent, unit] = hidden[episode, agent, unit]
    step_forward(inputs, previous, w_in, w_gates, b_gates, planes)
    add_product(b_out, planes[HIDDEN], w_out, padded)
    for i, episode in enumerate(episodes):
        for agent in range(n_agents):
            for unit in range(width):
                hidden[episode, agent, unit] = planes[HIDDEN, i * n_agents + agent, unit]
            for action in range(outputs.shape[2]):
                outputs[episode, agent, action] = padded[i * n_agents + agent, action]


@kernel(forceinline=True)
def _write_inputs(obs: Floats, previous_actions: np.ndarray, zeroed: Floats, first: int) -> None:
    """Write [observation, previous action, agent id, 1] for one slot's agents, from row `first` on."""
    n_agents, obs_size = obs.shape
    bias = zeroed.shape[1] - 1
    for agent in range(n_agents):
        for feature in range(obs_size):
            zeroed[first + agent, feature] = obs[agent, feature]
        if previous_actions[agent] >= 0:
            zeroed[first + agent, obs_size + previous_actions[agent]] = 1
        zeroed[first + agent, bias - n_agents + agent] = 1
        zeroed[first + agent, bias] = 1


@kernel(forceinline=True)
def _planes(tape: Floats, first: int, rows: int) -> Floats:
    return tape[PLANES * first : PLANES * (first + rows)].reshape(PLANES, rows, tape.shape[1])
