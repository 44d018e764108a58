"""A run's random numbers, which all follow from its seed."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    WEIGHTS = 0
    PLAY = 1
    REPLAY = 2
    TEST = 3
    EVALUATE = 4
    GRADIENTS = 5


def random_stream(seed: int, purpose: Purpose, position: int = 0) -> np.random.Generator:
    """Each purpose has its own stream at each point of a run, so none has a state to save or to disturb."""
    return np.random.default_rng([seed, purpose, position])
