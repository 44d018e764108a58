"""The run that a study replays on a task: the median seed of its best algorithm."""

from collections.abc import Sequence
from pathlib import Path

from emix.api import Results, load_results
from emix.errors import EmixError, unknown_name
from emix.results.groups import Group, by_scope, by_task, scored
from emix.study.published_policies import has_weights, median_with_weights, nearest_to_median


class NoPolicyError(EmixError):
    """As when every run on a task has diverged."""


def best_policy(study: Path, task: str | None) -> tuple[Path, str, str]:
    """Return the run that a study replays on a task, its algorithm's name, and a sentence on the choice."""
    tasks = _simulated_tasks(load_results(study))
    if task not in tasks:
        raise unknown_name("task", task, tasks) if task else EmixError(f"{study} is a study. Add --task.")
    ranked = _best_first(tasks[task])
    for group in ranked:
        if median := median_with_weights(group):
            why = "The median seed of the algorithm with the highest mean score"
            if group is not ranked[0] or median.run is not group.runs[nearest_to_median(group)[0]]:
                why += ", or the nearest to it among the runs whose weights are here"
            return Path(median.run.folder), group.label, f"{why}. "
    for group in tasks[task]:
        for run in (run for run in group.unscored if run.status == "untrained" and has_weights(run)):
            return Path(run.folder), group.label, "This run never made an update. "
    raise NoPolicyError(f"No run of {study} on {task} has its weights here, so there is nothing to play.")


def tasks_without_their_best(results: Results) -> set[str]:
    """Return the tasks whose best algorithm has no weights here, as after `emix restore`."""
    leaders = (group for own in _simulated_tasks(results).values() for group in _best_first(own)[:1])
    return {group.task for group in leaders if not median_with_weights(group)}


def _simulated_tasks(results: Results) -> dict[str, list[Group]]:
    return by_task(group for group in results.groups if group.scope.backend == "sim")


def _best_first(groups: Sequence[Group]) -> list[Group]:
    """Scores of different protocols are not compared, and variants with pages of their own come last."""
    sources = sorted(by_scope(scored(groups)).values(), key=len, reverse=True)
    return [group for own in sources for group in sorted(own, key=lambda g: (bool(g.page), -g.scores.mean()))]
