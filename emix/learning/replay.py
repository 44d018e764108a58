"""The replay buffer. Episodes keep their own length, so memory goes only to steps that were played."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from emix.learning.episodes import Episode
from emix.learning.kernels.sparse import Sparse

# Past this, episodes are stored without their zeros. That costs time at each draw, and changes no result.
DENSE_BYTES = 500_000_000


class Replay:
    """The latest `capacity` episodes, each known by its number in the order played."""

    def __init__(self, capacity: int, played: int = 0) -> None:
        self.capacity = capacity
        self.played = played
        self._episodes: dict[int, Episode | _Packed] = {}
        self._dense_bytes = 0

    def __len__(self) -> int:
        return len(self._episodes)

    def __getitem__(self, number: int) -> Episode:
        stored = self._episodes[number]
        return stored.unpack() if isinstance(stored, _Packed) else stored

    @property
    def oldest(self) -> int:
        return self.played - len(self)

    @property
    def steps(self) -> int:
        return sum(len(e.rest if isinstance(e, _Packed) else e) for e in self._episodes.values())

    def add(self, episode: Episode) -> None:
        dropped = self._episodes.pop(self.played - self.capacity, None)
        if isinstance(dropped, Episode):
            self._dense_bytes -= dropped.nbytes
        if self._dense_bytes < DENSE_BYTES:
            self._episodes[self.played] = episode
            self._dense_bytes += episode.nbytes
        else:
            self._episodes[self.played] = _Packed.of(episode)
        self.played += 1

    def take_all(self) -> list[Episode]:
        """Empty the buffer, and return what it held in the order played."""
        episodes = [self[number] for number in self._episodes]
        self._episodes, self._dense_bytes = {}, 0
        return episodes

    def sample(self, count: int, rng: np.random.Generator) -> list[Episode]:
        """Draw uniformly, without replacement."""
        numbers = self.oldest + rng.choice(len(self), count, replace=False)
        return [self[number] for number in numbers.tolist()]


class _Packed(NamedTuple):
    """On a battle map about half of all entries are zeros: units that are dead or out of sight."""

    obs: Sparse
    state: Sparse
    rest: Episode

    @classmethod
    def of(cls, episode: Episode) -> Self:
        nothing = np.empty(0, np.float32)
        return cls(
            Sparse.of(episode.obs), Sparse.of(episode.state), replace(episode, obs=nothing, state=nothing)
        )

    def unpack(self) -> Episode:
        return replace(self.rest, obs=self.obs.unpack(), state=self.state.unpack())
