"""The quantities that the claims in paper.yaml rest on, each from the scored groups of one scope."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial

import numpy as np

from emix.compare.claims import MIN_SEEDS, Quantity, lead
from emix.compare.scores import Scores
from emix.paper import health, published
from emix.paper.beta_grid import BETA, beta_of, grids, last_betas, method_of, pooled_by_decade
from emix.paper.variants import PAPER_BETA, number_in
from emix.results.groups import Group, unmodified
from emix.results.names import label_of, prey_count
from emix.results.run import split
from emix.stats.curves import Floats, cut, final_score
from emix.stats.estimates import contrast, mean_improvement
from emix.stats.ranks import ALPHA, u_statistic

# The least spread between seeds that a t interval assumes, so that a few tied seeds do not pass for certainty
MIN_SD_PERCENT, MIN_SD_RETURN, MIN_SD_OTHER = 1.0, 0.1, 0.001

Groups = Sequence[Group]
_lead = partial(lead, tasks=published.MAPS)


def u_against_qmix(groups: Groups, reading: str) -> list[Quantity]:
    scores = Scores.of(
        unmodified(groups, reading), unmodified(groups, "qmix"), tasks=published.MAPS
    ).of_wins()
    if not scores:
        return []
    # A rank test needs a number of seeds that was fixed beforehand, and a question may have added more.
    firsts = ([values[: published.SEEDS] for values in row.values] for row in scores)
    us = [(u_statistic(x, y), len(x), len(y)) for x, y in firsts]
    printed = np.mean([published.U_AGAINST_QMIX[task]["emix"] for task in scores.tasks])
    in_paper = f"{printed / published.SEEDS**2:.2f} on the same maps"
    return [
        Quantity(
            f"on the first {published.SEEDS} seeds",
            partial(mean_improvement, us),
            scores.groups,
            in_paper=in_paper,
        )
    ]


def lead_of_paper_beta(groups: Groups) -> list[Quantity]:
    spans: dict[tuple[float, float], dict[str, Group]] = {}
    for task, points in grids(groups).items():
        for ends, group in pooled_by_decade(points).items():
            spans.setdefault(ends, {})[task] = group
    chosen = spans.pop((PAPER_BETA, PAPER_BETA), {})
    # A lone run has an interval of ±100 points, which would hide what the rest of the grid shows.
    spans = {ends: own for ends, own in spans.items() if _runs_in(own) >= MIN_SEEDS} or spans
    quantities = {
        (low, high): _lead(f"against β = {low:g}" + f" to {high:g}" * (low < high), chosen, others)
        for (low, high), others in spans.items()
    }
    tried = [beta for ends in quantities if quantities[ends] for beta in ends]
    surrounded = tried and min(tried) < PAPER_BETA < max(tried)
    doubt = "" if surrounded else f"the grid has too few runs on one side of {PAPER_BETA}"
    return [replace(each, doubt=doubt) for found in quantities.values() for each in found]


def lead_of_qmix(groups: Groups) -> list[Quantity]:
    """If QMIX is level with plain EMIX, a variant that is level with it too has shown nothing."""
    return _lead("", unmodified(groups, "qmix"), unmodified(groups, "emix"))


def lead_of_tuning(groups: Groups, method: str) -> list[Quantity]:
    fixed = {task: points[PAPER_BETA] for task, points in grids(groups).items() if PAPER_BETA in points}
    return [
        each
        for start, tuned in _by_start(method, groups).items()
        for each in _lead(f"from β = {start:g}" if method == "auto" else "", tuned, fixed, equivalence=True)
    ]


def automatic_end(groups: Groups) -> list[Quantity]:
    """Return log10 of the last β, averaged over tasks, for each starting value."""
    quantities = []
    for start, tuned in _by_start("auto", groups).items():
        if logged := [group for group in tuned.values() if _all_logged(group.curves(BETA), group)]:
            terms = [(1 / len(logged), np.log10(np.maximum(last_betas(group), 1e-12))) for group in logged]
            quantities.append(
                Quantity(f"from β = {start:g}", partial(contrast, terms, min_sd=MIN_SD_OTHER), logged)
            )
    return quantities


def prey_slope(weights: Mapping[str, float], groups: Groups) -> list[Quantity]:
    """Return a weighted sum of algorithms' least-squares slopes of return against the number of prey."""
    scores = Scores.of(*(unmodified(groups, base) for base in weights)).where(
        lambda row: prey_count(row.task)
    )
    prey = np.array([prey_count(task) for task in scores.tasks], dtype=float)
    if len(set(prey)) < 2:
        return []
    leverage = (prey - prey.mean()) / ((prey - prey.mean()) ** 2).sum()
    terms = [
        (weight * lever, values)
        for lever, row in zip(leverage, scores, strict=True)
        for weight, values in zip(weights.values(), row.values, strict=True)
    ]
    label = f"{prey.min():g} to {prey.max():g} prey"
    return [Quantity(label, partial(contrast, terms, min_sd=MIN_SD_RETURN), scores.groups)]


def lesser_harm_of_prey(groups: Groups) -> list[Quantity]:
    """Return EMIX's slope less QMIX's. Where more prey do QMIX no harm, there is none to lessen."""
    falls = any(slope.at_level(1 - ALPHA).high < 0 for slope in prey_slope({"qmix": 1.0}, groups))
    doubt = "" if falls else "QMIX's return is not shown to fall"
    return [replace(each, doubt=doubt) for each in prey_slope({"emix": 1.0, "qmix": -1.0}, groups)]


def return_at_20_prey(groups: Groups, reading: str) -> list[Quantity]:
    if group := unmodified(groups, reading).get("predator_prey_20"):
        return [Quantity("", partial(contrast, [(1.0, group.scores)], min_sd=MIN_SD_RETURN), [group])]
    return []


def twin_qmix(groups: Groups) -> dict[str, Group]:
    """Return, by task, EMIX with its two targets and β = 0."""
    return {g.task: g for g in groups if g.base == "emix" and _only(g, "beta") == 0 and g.runs}


def lead_over_twin(groups: Groups) -> list[Quantity]:
    emix = unmodified(groups, "emix")
    return [
        replace(each, doubt=_unsound([group for group in each.groups if group in emix.values()]))
        for each in _lead("", emix, twin_qmix(groups))
    ]


def lead_of_more_targets(groups: Groups) -> list[Quantity]:
    by_count: dict[float, dict[str, Group]] = {}
    for group in groups:
        if group.base == "emix" and (count := _only(group, "target_mixers") or 0) > 2:
            by_count.setdefault(count, {})[group.task] = group
    two = unmodified(groups, "emix")
    return [
        replace(each, doubt=each.doubt or _unsound(each.groups))
        for count, more in by_count.items()
        for each in _lead(f"{count:g} targets", more, two, equivalence=True)
    ]


def less_surprise(groups: Groups, reading: str) -> list[Quantity]:
    """Return how far its final test/surprise is below each rival's, in logs since maps differ in scale."""

    def logs(group: Group, steps: int) -> Floats:
        curves = [curve for curve in group.curves(health.MET) if curve.steps[0] <= steps <= curve.steps[-1]]
        return 100 * np.log([max(final_score(cut(curve, steps)), 1e-12) for curve in curves])

    ours, quantities = _on_maps(groups, reading), []
    doubt = _unsound([*ours.values()])
    for other in ("qmix", "smirl_qmix"):
        scores = Scores.of(ours, unmodified(groups, other), tasks=published.MAPS)
        logged = scores.where(lambda row: all(_all_logged(logs(g, row.steps), g) for g in row.groups))
        sides = [(sign, g, row.steps) for row in logged for sign, g in zip((-1, 1), row.groups, strict=True)]
        if terms := [(sign / len(logged), logs(group, steps)) for sign, group, steps in sides]:
            at_level = partial(contrast, terms, min_sd=MIN_SD_PERCENT)
            quantities.append(Quantity(f"against {label_of(other)}", at_level, logged.groups, doubt))
    return quantities


def final_energy(groups: Groups, reading: str) -> list[Quantity]:
    return _of_surprise(
        groups, reading, lambda group: [final_score(curve) for curve in group.curves(health.ENERGY)]
    )


def final_surprise(groups: Groups, reading: str) -> list[Quantity]:
    """Return log10 of the final surprise value. Zero counts as 1e-6."""

    def logs(group: Group) -> list[float]:
        return [np.log10(max(final_score(curve), 1e-6)) for curve in group.curves(health.VALUE)]

    return _of_surprise(groups, reading, logs, (*health.FAILED, "drifting"))


def spread_between_agents(groups: Groups, reading: str) -> list[Quantity]:
    def spreads(group: Group) -> list[float]:
        return [100 * health.agent_spread(run) for run in group.runs if len(health.agent_curves(run)) > 1]

    each_task = _of_surprise(groups, reading, spreads)
    used = [each.groups[0] for each in each_task]
    terms = [(1 / len(used), np.array(spreads(group))) for group in used]
    doubt = next((each.doubt for each in each_task if each.doubt), "")
    return [Quantity("", partial(contrast, terms, min_sd=MIN_SD_OTHER), used, doubt)] if used else []


def _of_surprise(
    groups: Groups,
    reading: str,
    measure: Callable[[Group], list[float]],
    unsound: Sequence[str] = health.FAILED,
) -> list[Quantity]:
    """Return a quantity for each map. A run that diverged has no values, but it raises a doubt."""
    ours, quantities = _on_maps(groups, reading), []
    doubt = _unsound([*ours.values()], unsound)
    for task, group in ours.items():
        values = measure(group)
        if _all_logged(values, group) and _all_logged(group.curves(health.VALUE), group):
            at_level = partial(contrast, [(1.0, np.array(values))], min_sd=MIN_SD_OTHER)
            quantities.append(Quantity(f"on {task}", at_level, [group], doubt))
    return quantities


def _on_maps(groups: Groups, base: str) -> dict[str, Group]:
    return {task: group for task, group in unmodified(groups, base).items() if task in published.MAPS}


def _runs_in(by_task: Mapping[str, Group]) -> int:
    return sum(len(group.runs) for group in by_task.values())


def _all_logged(values: Sized, group: Group) -> bool:
    return 0 < len(values) == len(group.finished)


def _unsound(groups: Groups, states: Sequence[str] = health.FAILED) -> str:
    """Say why these runs can support nothing about surprise, if so. A dead network has E = 0 too."""
    found = health.states_of(run for group in groups for run in group.runs)
    doubts = [f"a surprise network is {state}" for state in states if state in found]
    if any(run.status in ("failed", "diverged") for g in groups for run in (*g.runs, *g.unscored)):
        doubts.append("a run failed")
    return doubts[0] if doubts else ""


def _by_start(method: str, groups: Groups) -> dict[float, dict[str, Group]]:
    starts = split((group for group in groups if method_of(group) == method), beta_of)
    return {start: {group.task: group for group in tuned} for start, tuned in starts.items()}


def _only(group: Group, key: str) -> float | None:
    """Return the value of `key` if it is the one setting that the group changes."""
    return number_in(group.changes, key) if len(group.changes) == 1 else None
