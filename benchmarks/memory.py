"""Watch the memory of a simulator run.

    python benchmarks/memory.py ALGORITHM TASK PROTOCOL [KEY=VALUE ...]

It prints the resident size at each tenth of the run, then the peak and the checkpoints' share of the time.
"""

import sys
import tempfile
from collections.abc import Sequence

import psutil

from emix.cli.assignments import parse_assignments
from emix.results.run import Row
from emix.runs.folder import RunFolder
from emix.runs.record import Progress
from emix.training.config import resolve_run
from emix.training.monitors import Monitor
from emix.training.run import train


class MemoryMonitor(Monitor):
    def __init__(self) -> None:
        self.megabytes: dict[int, int] = {}

    def show(self, progress: Progress, rows: Sequence[Row]) -> None:
        self.megabytes[-(-10 * progress.step // progress.steps)] = psutil.Process().memory_info().rss // 10**6


def main(algorithm: str, task: str, protocol: str, *assignments: str) -> None:
    config = resolve_run(
        algorithm, task, seed=101, protocol=protocol, overrides=parse_assignments(list(assignments))
    )
    monitor = MemoryMonitor()
    with tempfile.TemporaryDirectory() as folder:
        done = train(config, RunFolder(folder), monitors=[monitor])
    print(f"{algorithm} on {task}: {done.episodes:,} episodes of {done.steps / done.episodes:.0f} steps")
    print(f"MB by tenth of the run: {monitor.megabytes}")
    print(f"peak {done.peak_memory_bytes / 1e9:.2f} GB")
    print(f"checkpoints took {done.checkpoint_seconds / done.wall_seconds:.1%} of the time")


if __name__ == "__main__":
    main(*sys.argv[1:])
