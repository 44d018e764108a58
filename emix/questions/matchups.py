"""Find the runs that a question is about, and refuse those that cannot be set side by side."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from emix.errors import EmixError, unknown_name
from emix.results.groups import Group, Scope, by_scope, common_steps
from emix.results.manifest import Question
from emix.results.names import WIN_RATE
from emix.results.spelling import tidy
from emix.stats.curves import Floats
from emix.stats.leads import Lead
from emix.wording import listed

# The least spread between seeds that an interval assumes, so that a few tied seeds do not pass for certainty.
MIN_SD_POINTS, MIN_SD_RETURN = 1.0, 0.1
# PyMARL's usual 2,050,000 steps and a round 2,000,000 are one budget.
BUDGET_TOLERANCE = 0.05


class Matchup(NamedTuple):
    """Two algorithms on one task, at the last step that both reached."""

    ours: Group
    theirs: Group
    steps: int

    @property
    def scores(self) -> tuple[Floats, Floats]:
        """Return each side's final scores, in points of win rate or in return."""
        scale = self.ours.scale
        return scale * self.ours.scores_at(self.steps), scale * self.theirs.scores_at(self.steps)


def match(ours: Mapping[str, Group], theirs: Mapping[str, Group], tasks: Sequence[str]) -> list[Matchup]:
    """Return the tasks on which both sides, given by task, have scored runs."""
    sides = [(ours[task], theirs[task]) for task in tasks if task in ours and task in theirs]
    return [Matchup(a, b, steps) for a, b in sides if (steps := common_steps([a, b])) is not None]


def match_wins(ours: Mapping[str, Group], theirs: Mapping[str, Group], tasks: Sequence[str]) -> list[Matchup]:
    return [each for each in match(ours, theirs, tasks) if each.ours.metric == WIN_RATE]


def groups_in(matchups: Sequence[Matchup]) -> list[Group]:
    return [group for each in matchups for group in (each.ours, each.theirs)]


def lead_of(matchups: Sequence[Matchup]) -> Lead:
    ours = [np.append(each.scores[0], [np.nan] * len(each.ours.diverged)) for each in matchups]
    theirs = [np.append(each.scores[1], [np.nan] * len(each.theirs.diverged)) for each in matchups]
    floors = [min(each.ours.floor_of(), each.theirs.floor_of()) for each in matchups]
    return Lead(ours, theirs, floors, min_sd_of(matchups[0].ours))


def min_sd_of(group: Group) -> float:
    return MIN_SD_POINTS if group.metric == WIN_RATE else MIN_SD_RETURN


def respelled(question: Question, groups: Sequence[Group]) -> Question:
    """Return the question with each name as the table has it, or raise `EmixError`."""

    def known(column: str, name: str) -> str:
        present = dict.fromkeys(getattr(group, column) for group in groups)
        if (spelt := tidy(column, name)) not in present:
            raise unknown_name(column, name, present)
        return spelt

    sides = {key: known("algorithm", getattr(question, key)) for key in ("algorithm", "against")}
    if sides["algorithm"] == sides["against"]:
        raise EmixError(f"{question.algorithm} cannot be asked against itself. Name two algorithms.")
    tasks = list(dict.fromkeys(known("task", task) for task in question.tasks))
    where = {key: tidy(key, text) for key in ("backend", "protocol") if (text := getattr(question, key))}
    return question.model_copy(update=sides | where | {"tasks": tasks})


def matchups_by_scope(question: Question, groups: Sequence[Group]) -> dict[Scope, list[Matchup]]:
    """Return the question's runs in each scope that can answer it. The widest comes first."""
    sides = question.algorithm, question.against
    asked = [
        group
        for group in groups
        if group.algorithm in sides
        and (group.task in question.tasks or not question.tasks)
        and question.backend in ("", group.scope.backend)
        and question.protocol in ("", group.scope.protocol)
    ]
    found = {}
    for scope, members in by_scope(asked).items():
        ours, theirs = ({g.task: g for g in members if g.algorithm == side} for side in sides)
        matchups = match(ours, theirs, question.tasks or list(ours))
        if not question.tasks:  # win rates and returns are never averaged together
            matchups = match_wins(ours, theirs, list(ours)) or matchups
        if matchups and len(matchups) >= len(question.tasks):
            found[scope] = matchups
    if not found:
        raise EmixError(_why_apart(question, asked))
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def check_comparable(matchups: Sequence[Matchup]) -> None:
    if len({each.ours.metric for each in matchups}) > 1:
        others = listed(each.ours.task for each in matchups if each.ours.metric != WIN_RATE)
        raise EmixError(f"Win rates cannot be averaged with the returns on {others}. Ask about those apart.")
    for ours, theirs, steps in matchups:
        if steps < (1 - BUDGET_TOLERANCE) * max(ours.steps, theirs.steps):
            raise EmixError(
                f"On {ours.task}, {ours.algorithm} trained for {ours.steps:,} steps and {theirs.algorithm} "
                f"for {theirs.steps:,}, so their final scores cannot be compared. Give {ours.algorithm} the "
                f"same budget (per_task: {{{ours.task}: {{steps: {theirs.steps}}}}}), "
                f"or score both with --at-step {steps}."
            )
        keys = sorted(key for key in {*ours.settings, *theirs.settings} if key.startswith("task."))
        for key in keys if ours.settings and theirs.settings else ():
            here, there = (group.settings.get(key, "its default") for group in (ours, theirs))
            if here != there:
                raise EmixError(
                    f"{ours.task} is not the same task for both: {key} is {here} for {ours.algorithm} and "
                    f"{there} for {theirs.algorithm}. Train {ours.algorithm} with {key} at {there}."
                )


def _why_apart(question: Question, asked: Sequence[Group]) -> str:
    sides = question.algorithm, question.against
    ours, theirs = ([group for group in asked if group.algorithm == side and group.runs] for side in sides)
    where = "".join(
        f" under the {key} {text}" for key in ("backend", "protocol") if (text := getattr(question, key))
    )
    for side, groups in zip(sides, (ours, theirs), strict=True):
        if lacking := [task for task in question.tasks if all(group.task != task for group in groups)]:
            return f"{side} has no scored run on {listed(lacking)}{where}."
        if not groups:
            return f"{side} has no scored run{where}. Runs that stopped early can be scored with --at-step."
    shared = [(a, b) for a in ours for b in theirs if a.task == b.task]
    if not shared:
        tasks = listed(group.task for group in theirs)
        return f"{sides[0]} and {sides[1]} share no task. {sides[1]} ran on {tasks}: train {sides[0]} there."
    a, b = min(
        shared,
        key=lambda pair: (pair[0].scope == pair[1].scope, pair[0].scope.protocol != pair[1].scope.protocol),
    )
    if a.scope == b.scope:
        return f"On {a.task}, the evaluations of {sides[0]} and {sides[1]} share no step."
    cure = f"Train {sides[1]} in the same study as {sides[0]}"
    for key in ("backend", "protocol"):
        if (theirs_has := getattr(b.scope, key)) != getattr(a.scope, key):
            cure += f", or train {sides[0]} with `{key}: {theirs_has}`"
    return (
        f"Runs of different sources are never compared. On {a.task}, {sides[0]} comes from ({a.scope.label}) "
        f"and {sides[1]} from ({b.scope.label}). {cure}."
    )
