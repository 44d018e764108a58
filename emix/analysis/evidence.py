"""The quantities that the paper's claims rest on, each from the scored groups of one scope."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from emix.analysis import health, paper
from emix.analysis.estimates import contrast, mean_improvement
from emix.analysis.names import ALGORITHM_LABELS, PAPER_BETA, RETURN, WIN_RATE, number_in, prey_count
from emix.analysis.ranks import u_statistic
from emix.analysis.results import Group, common_steps, plain
from emix.analysis.tuning import BETA, beta_of, grids, method_of
from emix.analysis.verdicts import Part
from emix.analysis.wording import number
from emix.tables.scores import Floats, final_score

# The least spread between seeds that an interval assumes: in points of win rate, in return, and otherwise.
MIN_SD_POINTS, MIN_SD_RETURN, MIN_SD_OTHER = 1.0, 0.1, 0.001
# Below this win rate on both sides, "no worse" and "no different" would be true only because nothing learned.
LEARNED = 0.05
FAILED = ("dead", "runaway")

Groups = Sequence[Group]
Pair = tuple[Group, Group, Floats, Floats]


def lead_over(others: Sequence[str], groups: Groups, *, must_learn: bool = False) -> list[Part]:
    parts = []
    for other in others:
        for part in _lead(
            f"against {ALGORITHM_LABELS[other]}", plain(groups, "emix"), plain(groups, other), must_learn
        ):
            gain = paper.gain("emix", other, dict.fromkeys(group.task for group in part.groups))
            parts.append(replace(part, paper=f"{number(gain, signed=True)} points on the same maps"))
    return parts


def u_against_qmix(groups: Groups) -> list[Part]:
    pairs = _pairs(plain(groups, "emix"), plain(groups, "qmix"))
    if not pairs:
        return []
    us = [(u_statistic(x, y), len(x), len(y)) for *_, x, y in pairs]
    printed = np.mean([paper.U_AGAINST_QMIX[group.task]["emix"] for group, *_ in pairs]) / paper.SEEDS**2
    return [Part("", partial(mean_improvement, us), _members(pairs), paper=f"{printed:.2f} on the same maps")]


def lead_of_paper_beta(groups: Groups) -> list[Part]:
    by_beta: dict[float, dict[str, Group]] = {}
    for task, points in grids(groups).items():
        for beta, group in points.items():
            by_beta.setdefault(beta, {})[task] = group
    chosen = by_beta.pop(PAPER_BETA, {})
    parts = {beta: _lead(f"against β = {beta:g}", chosen, others) for beta, others in by_beta.items()}
    tried = [beta for beta in parts if parts[beta]]
    doubt = (
        "" if tried and min(tried) < PAPER_BETA < max(tried) else f"the grid lies on one side of {PAPER_BETA}"
    )
    return [replace(part, doubt=doubt) for found in parts.values() for part in found]


def lead_of_tuning(method: str, groups: Groups) -> list[Part]:
    fixed = {task: points[PAPER_BETA] for task, points in grids(groups).items() if PAPER_BETA in points}
    return [
        part
        for start, tuned in _by_start(method, groups).items()
        for part in _lead(f"from β = {start:g}" if method == "auto" else "", tuned, fixed, must_learn=True)
    ]


def automatic_end(groups: Groups) -> list[Part]:
    """Return log10 of the last β, averaged over tasks, for each starting value."""
    parts = []
    for start, tuned in _by_start("auto", groups).items():
        if logged := [group for group in tuned.values() if len(group.curves(BETA)) == len(group.runs)]:
            ends = [
                np.log10([max(curve.values[-1], 1e-12) for curve in group.curves(BETA)]) for group in logged
            ]
            terms = [(1 / len(ends), values) for values in ends]
            parts.append(Part(f"from β = {start:g}", partial(contrast, terms, min_sd=MIN_SD_OTHER), logged))
    return parts


def prey_slope(weights: Mapping[str, float], groups: Groups) -> list[Part]:
    """Return a weighted sum of algorithms' least-squares slopes of return against the number of prey."""
    ran = {base: plain(groups, base) for base in weights}
    tasks = {}
    for task in next(iter(ran.values())):
        members = [found[task] for found in ran.values() if task in found and found[task].metric == RETURN]
        if prey_count(task) and len(members) == len(weights) and (steps := common_steps(members)) is not None:
            tasks[task] = members, steps
    prey = np.array([prey_count(task) for task in tasks], dtype=float)
    if len(set(prey)) < 2:
        return []
    leverage = (prey - prey.mean()) / ((prey - prey.mean()) ** 2).sum()
    terms = [
        (weights[group.base] * lever, group.scores_at(steps))
        for lever, (members, steps) in zip(leverage, tasks.values(), strict=True)
        for group in members
    ]
    used = [group for members, _ in tasks.values() for group in members]
    return [
        Part(f"{prey.min():g} to {prey.max():g} prey", partial(contrast, terms, min_sd=MIN_SD_RETURN), used)
    ]


def lesser_harm_of_prey(groups: Groups) -> list[Part]:
    """Return EMIX's slope less QMIX's. Where more prey do QMIX no harm, there is none to lessen."""
    falls = any(part.at_level(0.5).value < 0 for part in prey_slope({"qmix": 1.0}, groups))
    doubt = "" if falls else "QMIX's return does not fall"
    return [replace(part, doubt=doubt) for part in prey_slope({"emix": 1.0, "qmix": -1.0}, groups)]


def return_at_20_prey(groups: Groups) -> list[Part]:
    group = plain(groups, "emix").get("predator_prey_20")
    return (
        [Part("", partial(contrast, [(1.0, group.scores)], min_sd=MIN_SD_RETURN), [group])] if group else []
    )


def twin_qmix(groups: Groups) -> dict[str, Group]:
    """Return, by task, EMIX with its two targets and β = 0."""
    return {g.task: g for g in groups if g.base == "emix" and _only(g, "beta") == 0 and g.runs}


def lead_over_twin(groups: Groups) -> list[Part]:
    emix = plain(groups, "emix")
    return [
        replace(part, doubt=_unsound([group for group in part.groups if group in emix.values()]))
        for part in _lead("", emix, twin_qmix(groups))
    ]


def lead_of_more_targets(groups: Groups) -> list[Part]:
    by_count: dict[float, dict[str, Group]] = {}
    for group in groups:
        if group.base == "emix" and (count := _only(group, "target_mixers") or 0) > 2:
            by_count.setdefault(count, {})[group.task] = group
    two = plain(groups, "emix")
    return [
        replace(part, doubt=part.doubt or _unsound(part.groups))
        for count, more in by_count.items()
        for part in _lead(f"{count:g} targets", more, two, must_learn=True)
    ]


def final_energy(groups: Groups) -> list[Part]:
    return _of_surprise(groups, lambda group: [final_score(curve) for curve in group.curves(health.ENERGY)])


def final_surprise(groups: Groups) -> list[Part]:
    """Return log10 of the final surprise value. Zero counts as 1e-6."""

    def logs(group: Group) -> list[float]:
        return [np.log10(max(final_score(curve), 1e-6)) for curve in group.curves(health.VALUE)]

    return _of_surprise(groups, logs, (*FAILED, "drifting"))


def spread_between_agents(groups: Groups) -> list[Part]:
    def spreads(group: Group) -> list[float]:
        return [100 * health.agent_spread(run) for run in group.runs if len(health.agent_curves(run)) > 1]

    each_task = _of_surprise(groups, spreads)
    used = [part.groups[0] for part in each_task]
    terms = [(1 / len(used), np.array(spreads(group))) for group in used]
    doubt = next((part.doubt for part in each_task if part.doubt), "")
    return [Part("", partial(contrast, terms, min_sd=MIN_SD_OTHER), used, doubt)] if used else []


def _of_surprise(
    groups: Groups, measure: Callable[[Group], list[float]], unsound: Sequence[str] = FAILED
) -> list[Part]:
    """Return a part for each task."""
    parts = []
    for task, group in plain(groups, "emix").items():
        values = measure(group)
        if len(values) == len(group.curves(health.VALUE)) == len(group.runs):
            at_level = partial(contrast, [(1.0, np.array(values))], min_sd=MIN_SD_OTHER)
            parts.append(Part(f"on {task}", at_level, [group], _unsound([group], unsound)))
    return parts


def _unsound(groups: Groups, states: Sequence[str] = FAILED) -> str:
    """Say why these runs can support nothing about surprise, if so. A dead network has E = 0 too."""
    found = {health.health_of(run) for group in groups for run in group.runs if health.VALUE in run.curves}
    doubts = [f"a surprise network is {state}" for state in states if state in found]
    if any(run.status in ("failed", "diverged") for group in groups for run in group.absent):
        doubts.append("a run failed")
    return doubts[0] if doubts else ""


def _lead(
    label: str, ours: Mapping[str, Group], theirs: Mapping[str, Group], must_learn: bool = False
) -> list[Part]:
    """Return the lead in points of win rate, averaged over the paper's maps that both sides ran."""
    pairs = _pairs(ours, theirs)
    learned = (
        [pair for pair in pairs if max(pair[2].mean(), pair[3].mean()) >= LEARNED] if must_learn else pairs
    )
    pairs = learned or pairs
    terms = [(sign / len(pairs), 100 * scores) for *_, x, y in pairs for sign, scores in ((1, x), (-1, y))]
    doubt = "" if learned else "neither side learned"
    return (
        [Part(label, partial(contrast, terms, min_sd=MIN_SD_POINTS), _members(pairs), doubt)] if pairs else []
    )


def _pairs(ours: Mapping[str, Group], theirs: Mapping[str, Group]) -> list[Pair]:
    sides = [(ours[task], theirs[task]) for task in paper.MAPS if task in ours and task in theirs]
    return [
        (a, b, a.scores_at(steps), b.scores_at(steps))
        for a, b in sides
        if a.metric == WIN_RATE and (steps := common_steps([a, b])) is not None
    ]


def _members(pairs: Sequence[Pair]) -> list[Group]:
    return [group for pair in pairs for group in pair[:2]]


def _by_start(method: str, groups: Groups) -> dict[float, dict[str, Group]]:
    starts: dict[float, dict[str, Group]] = {}
    for group in groups:
        if method_of(group) == method:
            starts.setdefault(beta_of(group), {})[group.task] = group
    return starts


def _only(group: Group, key: str) -> float | None:
    """Return the value of `key` if it is the one setting that the group changes."""
    return number_in(group.changes, key) if len(group.changes) == 1 else None
