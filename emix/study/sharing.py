"""Let the short runs of one machine share a process, since importing torch takes as long as some of them.

Every run keeps a job of its own, so Snakemake's view of a study is the same everywhere. The job of one seed
also trains the other seeds, whose jobs come last and find nothing to do unless a core is idle sooner.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from emix.study.cost import START_SECONDS, Cost
from emix.study.runs import PlannedRun
from emix.training.algorithms import ALGORITHMS

# Beside a longer run, a start is a small share anyway.
LONGEST_SECONDS = 50 * START_SECONDS


class Sharing:
    def __init__(self) -> None:
        self._other_seeds: dict[Path, list[int]] = {}
        self._carried: set[Path] = set()

    def add(self, runs: Iterable[PlannedRun], costs: Mapping[Path, Cost]) -> None:
        """Share out those of the runs that are new."""
        kinds = defaultdict(list)
        for run in runs:
            is_new = run.folder not in self._carried and run.folder not in self._other_seeds
            if is_new and _may_share(run, costs[run.folder]) and run.is_to_train:
                kinds[run.with_seed(0).folder].append(run)
        for first, *others in kinds.values():
            self._other_seeds[first.folder] = [run.config.seed for run in others]
            self._carried.update(run.folder for run in others)

    def other_seeds(self, run: PlannedRun) -> list[int]:
        return self._other_seeds.get(run.folder, [])

    def is_carried(self, run: PlannedRun) -> bool:
        return run.folder in self._carried


def _may_share(run: PlannedRun, cost: Cost) -> bool:
    """A user's code could keep state from one run to the next."""
    config = run.config
    is_ours = config.algorithm in ALGORITHMS and not config.task.runs_user_code and config.backend == "sim"
    return is_ours and config.settings["device"] == "cpu" and cost.cpu_seconds < LONGEST_SECONDS
