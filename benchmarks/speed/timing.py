"""Clocks, cores and taking turns."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

# Seconds, and counts of the work done in them.
Tally = Mapping[str, float]


class Turn(NamedTuple):
    number: int
    of: int

    @property
    def in_first_lap(self) -> bool:
        return 2 * self.number < self.of

    def share(self, total: int) -> int:
        """Return this turn's part of `total` pieces of work, which is at least one."""
        return max(1, total * (self.number + 1) // self.of - total * self.number // self.of)


Side = Callable[[Turn], Tally]


def take_turns(sides: Mapping[str, Side], repeats: int) -> dict[str, list[Tally]]:
    """Call the sides in rotation, and return each one's tally per repeat.

    A repeat is two turns, as far from the end as from the start. A steady drift, in the machine's load or in
    a cache that fills between target refreshes, then falls on all repeats alike.
    """
    tallies: dict[str, list[defaultdict[str, float]]] = {
        name: [defaultdict(float) for _ in range(repeats)] for name in sides
    }
    for number, repeat in enumerate([*range(repeats), *reversed(range(repeats))]):
        for name, side in sides.items():
            for key, amount in side(Turn(number, 2 * repeats)).items():
                tallies[name][repeat][key] += amount
    return {name: [dict(tally) for tally in own] for name, own in tallies.items()}


def cpu_seconds(work: Callable[[], object], times: int = 1) -> float:
    start = time.process_time()
    for _ in range(times):
        work()
    return time.process_time() - start


def cpu_with_children() -> float:
    """Return the CPU time of this process and of its children that have ended."""
    return sum(os.times()[:4])


def usable_cores() -> int:
    """Return how many cores a process can be held to: none where the system has no affinity."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0


@contextmanager
def on_cores(count: int | None) -> Iterator[None]:
    """Hold this thread, and the threads and processes that it starts, to `count` cores."""
    if count is None or not usable_cores():
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
