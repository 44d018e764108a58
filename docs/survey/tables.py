"""The manual's tables of the published survey. Each stands between `<!-- survey: NAME -->` and its end."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from emix.paper import health, published
from emix.paper import orders as agreement
from emix.questions.claims import Claim, Finding
from emix.reporting.pages.verdicts import TONES
from emix.reporting.provenance import cpu_times
from emix.reporting.report import Report, open_report
from emix.results.groups import Group, by_algorithm, by_task, plain
from emix.results.names import ALGORITHM_LABELS, is_grid_task
from emix.stats.curves import final_score
from emix.stats.estimates import Estimate, contrast, difference
from emix.stats.looks import MIN_SEEDS
from emix.wording import interval, number, short, span

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "published" / "survey"
PAGES = ROOT / "README.md", ROOT / "docs" / "findings.md"
BLOCK = re.compile(r"(<!-- survey: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
LABELS = {name: ALGORITHM_LABELS[name] for name in published.ALGORITHMS}


def published_report() -> Report:
    return open_report(SURVEY)


def filled(page: str, report: Report) -> str:
    return BLOCK.sub(lambda block: f"{block[1]}{TABLES[block[2]](report)}\n{block[3]}", page)


def under(protocol: str, report: Report) -> list[Group]:
    return [group for group in report.groups if group.scope.protocol == protocol and group.runs]


def extent(report: Report) -> str:
    hours = [seconds / 3600 for seconds in cpu_times(report.results)]
    folder = "[published/survey](../published/survey/)"
    return f"{folder} holds the study's {len(hours)} runs, which took {sum(hours):.1f} CPU-hours."


def headlines(report: Report) -> str:
    answers = [report.results.ask("emix", other, margin=2.3) for other in LABELS if other != "emix"]
    rows = [
        [LABELS[each.against], f"**{each.answer}**", _signed(Estimate(each.lead, each.low, each.high))]
        for each in answers
    ]
    return _markdown(["EMIX against", "Answer", "Lead in points of win rate [99% confidence interval]"], rows)


def all_verdicts(report: Report) -> str:
    ((paper, judgements),) = report.judgements
    listed = [
        (each.verdict, each.claim.statement + " (on a stand-in)" * bool(each.claim.stand_in))
        for each in judgements
    ]
    listed += [(check.verdict, f"*{check.statement}*") for check in paper.checked()]
    words = [word for word in TONES if any(verdict == word for verdict, _ in listed)]
    rows = [[word, " · ".join(claim for verdict, claim in listed if verdict == word)] for word in words]
    return _markdown(
        ["Verdict", "The paper's claims. Those of theory, checked numerically, are in italics"], rows
    )


def verdicts(report: Report) -> str:
    ((_, judgements),) = report.judgements
    rows = [
        [
            claim.statement,
            finding.verdict,
            _measured(claim, finding),
            claim.quantity,
            "; ".join(finding.remarks),
        ]
        for _, claim, findings in judgements
        for finding in findings[:1]
    ]
    return _markdown(["Claim", "Verdict", "Measured", "Quantity", "Remarks"], rows)


def maps(report: Report) -> str:
    def cell(group: Group) -> str:
        return f"{100 * group.scores.mean():.0f} ({published.SUCCESS[group.task][group.base][0]:.0f})"

    return _by_task_and_algorithm(report, lambda task: task in published.MAPS, cell)


def times(report: Report) -> str:
    runs = [
        run
        for run in report.results.manifests[0].runs
        if run.protocol == "fast" and run.task in published.MAPS
    ]
    rows = []
    for label, summary in (("Least", min), ("Median", np.median), ("Most", max)):
        seconds = [[run.cpu_seconds for run in runs if run.algorithm == base] for base in LABELS]
        rows.append([label, *(f"{summary(list(filter(None, own))):.0f}" for own in seconds)])
    return _markdown(["CPU seconds", *LABELS.values()], rows)


def grids(report: Report) -> str:
    return _by_task_and_algorithm(report, is_grid_task, lambda group: number(group.scores.mean()))


def variants(report: Report) -> str:
    groups, rows = under("fast", report), []
    seeded = [group for group in groups if group.page and len(group.runs) >= MIN_SEEDS]
    for name, members in by_algorithm(seeded).items():
        base = plain(groups, members[0].base)
        pairs = [(group, base[group.task]) for group in members if group.task in base]
        sides = [(sign, group) for pair in pairs for sign, group in zip((1, -1), pair, strict=True)]
        terms = [(sign * group.scale / len(pairs), group.scores) for sign, group in sides]
        if terms:
            changes = ", ".join(f"`{key}={value}`" for key, value in members[0].changes.items())
            rows.append([name, changes, str(len(pairs)), _signed(contrast(terms)), _networks(members)])
    return _markdown(["Variant", "Settings", "Maps", "Lead over its base", "Surprise networks"], rows)


def orders(report: Report) -> str:
    def share(pairs: Sequence[agreement.Pair]) -> str:
        agreeing = sum(pair.agrees for pair in pairs)
        return f"{agreeing} of {len(pairs)} ({agreeing / max(len(pairs), 1):.0%})"

    groups, rows = under("fast", report), []
    for source in agreement.SOURCES:
        pairs, ranked = agreement.pairs(groups, source), len(agreement.qmix_by_map(groups, source))
        correlation = f"{number(agreement.map_order(groups, source), 2)} over {ranked} maps"
        rows.append([source.name, correlation, share(pairs), share([p for p in pairs if p.is_clear])])
    header = ["Source", "Rank correlation of QMIX's scores", "Pairs in the same order", "Of clear pairs"]
    return _markdown(header, rows)


def protocols(report: Report) -> str:
    rows = []
    for task in plain(under("paper", report), "qmix"):
        for protocol in ("fast", "paper"):
            emix, qmix = (plain(under(protocol, report), base)[task] for base in ("emix", "qmix"))
            means = [number(100 * group.scores.mean()) for group in (emix, qmix)]
            lead = _signed(difference(100 * emix.scores, 100 * qmix.scores))
            rows.append([task, f"`{protocol}`", short(qmix.steps), *means, lead])
    return _markdown(["Map", "Protocol", "Steps", "EMIX", "QMIX", "EMIX's lead"], rows)


def _by_task_and_algorithm(
    report: Report, wanted: Callable[[str], bool], cell: Callable[[Group], str]
) -> str:
    rows = []
    for task, members in by_task(g for g in under("fast", report) if wanted(g.task)).items():
        six = [plain(members, base).get(task) for base in LABELS]
        cells = [cell(group) if group else "–" for group in six]
        rows.append([task, span(group.steps for group in members), *cells])
    return _markdown(["Task", "Steps", *LABELS.values()], rows)


def _networks(groups: Iterable[Group]) -> str:
    runs = [run for group in groups for run in group.runs if health.VALUE in run.curves]
    if not runs:
        return ""
    states = [health.health_of(run) for run in runs]
    unsteady = [f"{states.count(state)} {state}" for state in sorted(set(states) - {"steady"})]
    energy = np.median([final_score(run.curves[health.ENERGY_ABS]) for run in runs])
    return "; ".join([f"\\|E\\| {energy:.2g}", *[f"of {len(runs)}, {', '.join(unsteady)}"] * bool(unsteady)])


def _measured(claim: Claim, finding: Finding) -> str:
    return f"{_signed(finding.estimate, claim.digits, claim.above <= 0)} {finding.quantity.label}".strip()


def _signed(estimate: Estimate, digits: int = 1, signed: bool = True) -> str:
    return f"{number(estimate.value, digits, signed)} {interval(estimate, digits, signed)}"


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


TABLES: dict[str, Callable[[Report], str]] = {
    table.__name__: table
    for table in (
        extent,
        headlines,
        verdicts,
        all_verdicts,
        maps,
        times,
        grids,
        variants,
        orders,
        protocols,
    )
}
