"""ε-greedy choice among the available actions."""

import numpy as np

from emix.compiled import kernel


@kernel
def epsilon_greedy(
    values: np.ndarray, available: np.ndarray, epsilon: float, draws: np.ndarray
) -> np.ndarray:
    """Return actions [E, N] from values [E, N, A]. Ties go to the lowest index.

    Each agent has its own uniform draw, [E, N]. One below ε explores, and its place within [0, ε) says which
    of the available actions to take.
    """
    n_episodes, n_agents, n_actions = values.shape
    actions = np.zeros((n_episodes, n_agents), np.int64)
    options = np.empty(n_actions, np.int64)
    for episode in range(n_episodes):
        for agent in range(n_agents):
            count = best = 0
            for action in range(n_actions):
                if available[episode, agent, action]:
                    if count == 0 or values[episode, agent, action] > values[episode, agent, best]:
                        best = action
                    options[count] = action
                    count += 1
            draw = draws[episode, agent]
            actions[episode, agent] = (
                options[int(draw / epsilon * count)] if draw < epsilon and count else best
            )
    return actions
