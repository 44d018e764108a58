"""Which job goes first, and which short runs share a process, since importing torch takes as long as some.

Every run keeps a job of its own, so Snakemake's view of a study is the same everywhere. The job of one seed
also trains the other seeds, whose jobs come last and find nothing to do unless a core is idle sooner. It
evaluates them under the built-in conditions too, and its log has their output. Snakemake's own groups would
not do: they apply only on a cluster, and still start a process for each job.
"""

from collections.abc import Iterable
from pathlib import Path

from emix.built_in import BUILT_IN
from emix.results.run import split
from emix.study.cost import START_SECONDS
from emix.study.runs import Plan, PlannedRun

PRIORITIES_PER_PART = 1_000_000
# For a longer run, a process of its own adds under 2%.
LONGEST_SHARED_SECONDS = 50 * START_SECONDS


class JobOrder:
    def __init__(self, plan: Plan) -> None:
        """`plan` is without the runs that questions add, which so come after every part."""
        last_to_first = list(dict.fromkeys(run.part for run in plan.jobs))[::-1]
        self._rank = {run.folder: 1 + last_to_first.index(run.part) for run in plan.jobs}
        #: Above every run, or the next round would wait for a core until the last part had ended.
        self.round_priority = (2 + len(last_to_first)) * PRIORITIES_PER_PART
        self.other_seeds: dict[Path, list[int]] = {}  # that a run's job trains too
        self._trained_by_another: set[Path] = set()
        self.evaluated_with: dict[Path, list[Path]] = {}  # the other seeds that a run's evaluation takes too
        self._evaluated_by_another: set[Path] = set()

    def share_out(self, runs: Iterable[PlannedRun]) -> None:
        new = (
            run
            for run in runs
            if run.folder not in self._trained_by_another and run.folder not in self.other_seeds
        )
        for first, *others in split(filter(_may_share, new), lambda run: run.with_seed(0).folder).values():
            self.other_seeds[first.folder] = [run.config.seed for run in others]
            self._trained_by_another.update(run.folder for run in others)

    def share_evaluations(self, runs: Iterable[PlannedRun]) -> None:
        """Share among the seeds that are trained already, and among those that one job trains."""
        known = self._evaluated_by_another | self.evaluated_with.keys()
        new = (run for run in runs if run.folder not in known and _is_ours(run))
        shared = (run for run in new if _may_share(run) or not run.is_to_train)
        for first, *others in split(shared, lambda run: (run.with_seed(0).folder, run.is_to_train)).values():
            self.evaluated_with[first.folder] = [run.folder for run in others]
            self._evaluated_by_another.update(run.folder for run in others)

    def evaluation_priority_of(self, run: PlannedRun) -> int:
        """Above all training, so that a run is evaluated as soon as it has ended."""
        return 0 if run.folder in self._evaluated_by_another else self.round_priority

    def priority_of(self, run: PlannedRun) -> int:
        """Part by part, to be read as each ends. Within one the longest first, so that no core idles."""
        if run.folder in self._trained_by_another:
            return 0
        seconds = run.cost.cpu_seconds * (1 + len(self.other_seeds.get(run.folder, [])))
        within_part = min(1 + round(seconds), PRIORITIES_PER_PART)
        return self._rank.get(run.folder, 0) * PRIORITIES_PER_PART + within_part


def _is_ours(run: PlannedRun) -> bool:
    """A user's code could keep state from one run to the next."""
    config = run.config
    return config.algorithm in BUILT_IN and not config.task.runs_user_code and config.backend == "sim"


def _may_share(run: PlannedRun) -> bool:
    is_short = run.config.settings["device"] == "cpu" and run.cost.cpu_seconds < LONGEST_SHARED_SECONDS
    return _is_ours(run) and is_short and run.is_to_train
