"""Find the runs that a question is about, or say why there are none."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from emix.compare.remarks import divergence_remarks, setting_remarks
from emix.compare.scores import Scores, TaskScores
from emix.errors import EmixError, unknown_name
from emix.results.groups import Group, by_scope, by_task, scored
from emix.results.manifest import Question
from emix.results.names import WIN_RATE, task_order
from emix.results.run import split
from emix.results.spelling import tidy
from emix.wording import counted, listed, number, span

# Below this many points on all sides, "no different" is true only because nothing learned.
LEARNED = 5.0


class Selection(NamedTuple):
    scores: Scores
    left_out: dict[str, str]  # the reason for each task that some side ran
    remarks: list[str]


def scope_of(source: str, tasks: Sequence[str], seeds: Sequence[Sequence[int]], steps: Sequence[int]) -> str:
    where = listed(tasks) if len(tasks) < 4 else f"mean over {len(tasks)} tasks"
    counts = span(count for own in seeds for count in own)
    return f"{source}; {where}; {counts} seeds per algorithm and task; {span(steps)} steps"


def respelled(question: Question, groups: Sequence[Group]) -> Question:
    """Return the question with each name as the table has it, or raise `EmixError`."""

    def known(column: str, name: str) -> str:
        present = dict.fromkeys(getattr(group, column) for group in groups)
        if (spelt := tidy(column, name)) not in present:
            raise unknown_name(column, name, present)
        return spelt

    sides = [known("algorithm", name) for name in question.sides]
    if repeated := [name for name in sides if sides.count(name) > 1]:
        raise EmixError(f"{repeated[0]} cannot be asked against itself. Name each algorithm once.")
    tasks = sorted({known("task", task) for task in question.tasks}, key=task_order)
    named = {key: tidy(key, text) for key in ("backend", "protocol") if (text := getattr(question, key))}
    return question.about(sides).model_copy(update=named | {"tasks": tasks})


def select(question: Question, groups: Sequence[Group]) -> Selection:
    """Take the scope in which the sides share the most tasks. Raise `EmixError` if none can answer."""
    asked = [
        group
        for group in groups
        if group.algorithm in question.sides
        and (group.task in question.tasks or not question.tasks)
        and question.backend in ("", group.scope.backend)
        and question.protocol in ("", group.scope.protocol)
    ]
    found = {}
    for scope, members in by_scope(asked).items():
        sides = [
            {group.task: group for group in members if group.algorithm == side} for side in question.sides
        ]
        scores = Scores.of(*sides, score=question.score)
        if not question.tasks:  # win rates and returns are never averaged together
            scores = scores.of_wins() or scores
        if any(group.finished for group in scores.groups) and len(scores) >= len(question.tasks):
            found[scope] = scores
    if not found:
        reasons = (_why_apart(question, pair, asked) for pair in combinations(question.sides, 2))
        raise EmixError(next(filter(None, reasons), f"{listed(question.sides)} share no scored task."))
    scope = max(found, key=lambda scope: len(found[scope]))
    scores = found.pop(scope)
    scores.require_alike()
    others = by_task(group for group in asked if group.scope == scope and group.task not in scores.tasks)
    left_out = {task: _why_left_out(question, own) for task, own in others.items()}
    remarks = [f"They also ran in another source, which is left out: {other.label}." for other in found]
    remarks += [
        f"Left out, since {reason}: {', '.join(tasks)}."
        for reason, tasks in split(left_out, left_out.get).items()
    ]
    return Selection(scores, left_out, [*_drops(scores), *_cautions(scores), *remarks])


def _drops(scores: Scores) -> Iterator[str]:
    if scores.condition:
        sides = (
            f"{group.label} {number(scores.mean_points(side))} ({number(-scores.drop(side), signed=True)})"
            for side, group in enumerate(scores.rows[0].groups)
        )
        yield f"Mean under {scores.condition}, and its change from undisturbed: {', '.join(sides)}."


def _why_left_out(question: Question, groups: Sequence[Group]) -> str:
    if lacking := [
        side for side in question.sides if side not in {group.algorithm for group in scored(groups)}
    ]:
        return f"{listed(lacking)} {'has' if len(lacking) == 1 else 'have'} no scored run there"
    if TaskScores.of(groups):
        return "returns are not averaged with win rates"
    return "their evaluations share no step"


def _cautions(scores: Scores) -> Iterator[str]:
    groups = [*scores.groups, *(group for own in scores.unscored for group in own)]
    yield from divergence_remarks(scores.groups)
    if stopped := sum(len(group.stopped) for group in groups):
        yield f"Stopped early: {counted(stopped, 'run')}. The interval also covers the case that they failed."
    if missing := sum(len(group.unscored) for group in groups) - stopped:
        lacks = f"Not evaluated under {scores.condition}" if scores.condition else "Still to be trained"
        yield f"{lacks}: {counted(missing, 'run')}."
    if not scores.metric.is_bounded:
        least, most = scores.groups[0].bounds
        bounds = f"the lowest and highest evaluation in the results, {least:.4g} and {most:.4g}"
        if scores.is_scaled:
            bounds = "the lowest and highest evaluation on its task, which are scaled to 0 and 100 points"
        yield f"It assumes that no run's {scores.metric.unit} could lie beyond {bounds}."
    if scores.metric == WIN_RATE and not any(map(has_learned, scores)):
        yield f"No side wins {LEARNED:g}% of its tests."
    yield from setting_remarks(scores)
    if marked := dict.fromkeys(group.task for group in scores.groups if group.fidelity):
        which = listed(marked) if len(marked) < 4 else f"{len(marked)} of these maps"
        yield f"The simulator is not shown to play as StarCraft II does on {which}."


def has_learned(row: TaskScores) -> bool:
    return any(points.mean() >= LEARNED for points in row.points)


def _why_apart(question: Question, sides: tuple[str, str], asked: Sequence[Group]) -> str:
    """Say why these two cannot be compared, unless they can."""
    ours, theirs = ([group for group in asked if group.algorithm == side and group.runs] for side in sides)
    where = "".join(
        f" under the {key} {text}" for key in ("backend", "protocol") if (text := getattr(question, key))
    )
    where += f" that was evaluated under {question.condition}" * bool(question.condition)
    for side, groups in zip(sides, (ours, theirs), strict=True):
        if lacking := [task for task in question.tasks if all(group.task != task for group in groups)]:
            return f"{side} has no scored run on {listed(lacking)}{where}."
        if not groups:
            hint = " Runs that stopped early can be scored with --at-step." * (not question.condition)
            return f"{side} has no scored run{where}.{hint}"
    shared = [(a, b) for a in ours for b in theirs if a.task == b.task]
    if not shared:
        tasks = listed(group.task for group in theirs)
        return f"{sides[0]} and {sides[1]} share no task. {sides[1]} ran on {tasks}: train {sides[0]} there."
    a, b = min(
        shared,
        key=lambda pair: (pair[0].scope == pair[1].scope, pair[0].scope.protocol != pair[1].scope.protocol),
    )
    if a.scope == b.scope:
        apart = [a.task for a, b in shared if not TaskScores.of([a, b])]
        return f"On {apart[0]}, the evaluations of {sides[0]} and {sides[1]} share no step." if apart else ""
    cure = f"Train {sides[1]} in the same study as {sides[0]}"
    for key in ("backend", "protocol"):
        if (theirs_has := getattr(b.scope, key)) != getattr(a.scope, key):
            cure += f", or train {sides[0]} with `{key}: {theirs_has}`"
    return (
        f"Runs of different sources are never compared. On {a.task}, {sides[0]} comes from ({a.scope.label}) "
        f"and {sides[1]} from ({b.scope.label}). {cure}."
    )
