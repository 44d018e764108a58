"""How far a study's question has come, and which runs it needs next: first its search, then its looks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from emix.questions.matchups import Matchup, match, min_sd_of
from emix.questions.rule import Look, first_seeds, follow
from emix.results.groups import Group
from emix.results.manifest import Question, Schedule, Search
from emix.stats.curves import Floats
from emix.stats.leads import Lead
from emix.stats.looks import MIN_SEEDS


class Wanted(NamedTuple):
    algorithm: str
    task: str
    seed: int


@dataclass
class Progress:
    wanted: list[Wanted] = field(default_factory=list)  # every run so far, those that it waits for included
    is_waiting: bool = True
    search_scores: dict[str, float] = field(default_factory=dict)  # by the label of a setting's search runs
    sides: list[str] = field(default_factory=list)  # the two labels that are compared, once chosen
    matchups: list[Matchup] = field(default_factory=list)
    look: Look | None = None


def progress_of(question: Question, schedule: Schedule, groups: Sequence[Group]) -> Progress:
    """`groups` are those of the question's own study."""
    asked = [
        g for g in groups if (g.scope.backend, g.scope.protocol) == (question.backend, question.protocol)
    ]
    found = {(group.algorithm, group.task): group for group in asked}
    progress, sides = Progress(), [question.algorithm, question.against]
    if search := question.search:
        labels = [label for side in search.candidates for label in side]
        progress.wanted += map(Wanted._make, product(labels, question.tasks, search.seeds))
        if any(run.seed not in _ended(found.get(run[:2])) for run in progress.wanted):
            return progress
        progress.search_scores = {
            label: _search_score(label, question.tasks, search, found) for label in labels
        }
        # Of settings that tie, the first listed wins.
        sides = [side[max(side, key=progress.search_scores.__getitem__)] for side in search.candidates]
    ours, theirs = (
        {task: found[side, task] for task in question.tasks if (side, task) in found} for side in sides
    )
    progress.sides, progress.matchups = sides, match(ours, theirs, question.tasks)
    if len(progress.matchups) == len(question.tasks):
        progress.look = follow(schedule, question.margin, _in_order(progress.matchups, schedule.seeds))
    else:
        # Some side has no score on some task: not yet, or because all its runs there diverged.
        first = set(schedule.seeds[: schedule.looks[0]])
        is_waiting = any(first - _ended(found.get(key)) for key in product(sides, question.tasks))
        progress.look = Look(1, first_seeds(schedule), is_waiting, None)
    for side, counts in zip(sides, progress.look.seeds, strict=True):
        for task, count in zip(question.tasks, counts, strict=True):
            progress.wanted += [Wanted(side, task, seed) for seed in schedule.seeds[:count]]
    progress.is_waiting = progress.look.is_waiting
    return progress


def _ended(group: Group | None) -> set[int]:
    return {run.seed for run in group.runs} | set(group.diverged) if group else set()


def _by_seed(group: Group, steps: int) -> dict[int, float]:
    scores = {seed: group.scale * score for seed, score in group.scores_by_seed(steps).items()}
    return dict.fromkeys(group.diverged, np.nan) | scores


def _in_order(matchups: Sequence[Matchup], seeds: Sequence[int]) -> Lead:
    """Return the scores in the order of `seeds`, up to the first that has not ended."""

    def ended(group: Group, steps: int) -> Floats:
        scores = _by_seed(group, steps)
        return np.array([scores[seed] for seed in takewhile(scores.__contains__, seeds)])

    ours = [ended(each.ours, each.steps) for each in matchups]
    theirs = [ended(each.theirs, each.steps) for each in matchups]
    # A return's floor comes from the first seeds alone, so that later runs cannot change an earlier look.
    floors = [
        min(group.floor_of(seeds[:MIN_SEEDS]) for group in (each.ours, each.theirs)) for each in matchups
    ]
    return Lead(ours, theirs, floors, min_sd_of(matchups[0].ours))


def _search_score(
    label: str, tasks: Sequence[str], search: Search, found: Mapping[tuple[str, str], Group]
) -> float:
    """Return the mean over tasks and seeds. A setting under which a run diverged comes last."""
    groups = [found[label, task] for task in tasks]
    scores = [_by_seed(group, group.steps)[seed] for group in groups for seed in search.seeds]
    return float(np.nan_to_num(np.mean(scores), nan=-np.inf))
