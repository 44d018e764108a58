"""The board that both grid tasks are played on.

A board is flat and has a wall around it as thick as a predator can see, so that a move is one addition
and nothing needs a bounds check. An animal's place is its index in that array.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emix.compiled import kernel
from emix.envs.protocol import BatchEnv, EnvSpec
from emix.envs.streams import below

MAX_GRID_SIZE = 100
MAX_PREDATORS = 100
MAX_STEP_LIMIT = 10_000

EMPTY, PREDATOR, PREY, WALL = 0, 1, 2, 3
GONE = -1  # the place of an animal that has left the board
SIGHT = 2
WINDOW = 2 * SIGHT + 1

Board = NDArray[np.int8]
Places = NDArray[np.int64]
Cell = tuple[int, int]


class Frame(NamedTuple):
    """One moment of an episode. Cells are (row, column), row 0 on top; None is an animal that has left."""

    size: int
    predators: list[Cell | None]
    prey: list[Cell | None]


class GridEnv(BatchEnv):
    def __init__(self, spec: EnvSpec, capacity: int, *, size: int, n_prey: int) -> None:
        super().__init__(spec, capacity)
        self.size = size
        self._blank = np.pad(np.full((size, size), EMPTY, np.int8), SIGHT, constant_values=WALL).ravel()
        self._boards = np.tile(self._blank, (capacity, 1))
        self._predators = np.full((capacity, spec.n_agents), GONE, np.int64)
        self._prey = np.full((capacity, n_prey), GONE, np.int64)
        self._steps = np.zeros(capacity, np.int64)
        self._streams = np.zeros(capacity, np.uint64)

    def frame(self, slot: int) -> Frame:
        return Frame(self.size, self._cells(self._predators[slot]), self._cells(self._prey[slot]))

    def _cells(self, places: Places) -> list[Cell | None]:
        padded = [
            None if place == GONE else divmod(place, self.size + 2 * SIGHT) for place in places.tolist()
        ]
        return [cell and (cell[0] - SIGHT, cell[1] - SIGHT) for cell in padded]

    def _clear(self, seeds: NDArray[np.uint64]) -> None:
        count = len(seeds)
        self._streams[:count] = seeds
        self._boards[:count] = self._blank
        self._steps[:count] = 0
        self.reward[:count] = 0
        self.terminated[:count] = False
        self.running[:count] = True
        self.running[count:] = False


@kernel
def check_actions(actions: NDArray[np.int64], running: NDArray[np.bool_], n_agents: int, bound: int) -> None:
    if actions.shape[0] != len(running) or actions.shape[1] != n_agents:
        raise ValueError("There must be one action for each slot and predator.")
    for slot in range(len(running)):
        for agent in range(n_agents):
            if running[slot] and not 0 <= actions[slot, agent] < bound:
                raise ValueError("An action is out of range.")


@kernel
def neighbours(board: Board, place: int, width: int, kind: int) -> int:
    """Count the four cells beside `place` that hold `kind`."""
    count = 0
    for offset in (width, -1, -width, 1):
        count += board[place + offset] == kind
    return count


@kernel
def move(board: Board, places: Places, animal: int, offset: int) -> None:
    """Move an animal, unless a wall or another animal is in the way."""
    here = places[animal]
    if board[here + offset] == EMPTY:
        board[here + offset] = board[here]
        board[here] = EMPTY
        places[animal] = here + offset


@kernel
def remove(board: Board, places: Places, animal: int) -> None:
    board[places[animal]] = EMPTY
    places[animal] = GONE


@kernel
def random_free_place(streams: NDArray[np.uint64], slot: int, board: Board, width: int, extent: int) -> int:
    """Draw an empty cell from the first `extent` rows and columns. The caller knows that there is one."""
    while True:
        place = (SIGHT + below(streams, slot, extent)) * width + SIGHT + below(streams, slot, extent)
        if board[place] == EMPTY:
            return place
