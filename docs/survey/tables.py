"""The manual's figures from the published survey. Each stands between `<!-- survey: NAME -->` and its end."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from docs.blocks import fill_blocks
from emix.compare.answers import INTERVAL_NAME, Answer
from emix.compare.rule import ERROR
from emix.paper import published
from emix.reporting.provenance import cpu_times
from emix.reporting.report import Report, open_report
from emix.results.groups import Group, by_task, unmodified
from emix.results.names import is_grid_task, label_of
from emix.wording import number, span

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "published" / "survey"
PAGES = ROOT / "README.md", ROOT / "docs" / "findings.md", SURVEY / "README.md"
LABELS = {name: label_of(name) for name in published.ALGORITHMS}
CONCLUSIONS = {
    "ahead": "EMIX wins more often than QMIX",
    "behind": "EMIX wins less often than QMIX",
    "below_margin": "We find no lead of EMIX over QMIX, and can rule out one as large as the paper's",
    "undecided": "We find no lead of EMIX over QMIX, but cannot rule out one as large as the paper's",
}


def published_report() -> Report:
    return open_report(SURVEY)


def filled(page: str, report: Report) -> str:
    return fill_blocks(page, lambda name: TABLES[name](report))


def simulator_version(report: Report) -> str:
    (version,) = {group.env_version for group in report.groups if group.task in published.MAPS}
    return version


def answer(report: Report) -> str:
    found = _against_qmix(report)
    return (
        f"**{CONCLUSIONS[found.answer]}.** On the paper's {len(found.tasks)} maps, with "
        f"{span(n for sides in found.seeds for n in sides)} seeds each, EMIX's win rate differs from QMIX's "
        f"by {_signed(found.lead)} percentage points ({INTERVAL_NAME} {_ends(found)}). That is in our "
        f"simulator, version `{simulator_version(report)}`. The authors report a lead of {_in_paper(found)} "
        "on StarCraft II."
    )


def extent(report: Report) -> str:
    hours = [seconds / 3600 for seconds in cpu_times(report.results.runs)]
    return (
        f"The survey has {len(hours):,} runs, which took {sum(hours):.0f} CPU-hours. All were played in our "
        f"simulator (version `{simulator_version(report)}`), and none on StarCraft II."
    )


def leads(report: Report) -> str:
    def row(found: Answer) -> list[str]:
        verdict = found.answer.replace("_", " ")
        if found.answer == "undecided" and found.p is not None and found.p <= ERROR:
            verdict += f", but EMIX usually scores {'higher' if (found.improvement or 0) > 0.5 else 'lower'}"
        seeds = span(theirs for _, theirs in found.seeds)
        return [LABELS[found.against], seeds, _in_paper(found), _signed(found.lead), _ends(found), verdict]

    header = ["Rival", "Rival's seeds", "Paper's lead", "Our lead", INTERVAL_NAME, "Answer"]
    return _markdown(header, map(row, report.answers))


def faithful(report: Report) -> str:
    tasks = [task for task in published.MAPS if report.results.fidelity.standing(task) == "meets"]
    found = report.results.ask("emix", "qmix", tasks)
    return (
        f"On {len(tasks)} of these maps, policies trained on StarCraft II win about as often in "
        f"`{simulator_version(report)}` as in the game. There the lead over QMIX is {_signed(found.lead)} "
        f"({_ends(found)})."
    )


def verdicts(report: Report) -> str:
    ((_, judgements),) = report.results.judgements
    lines = [
        f"- **{verdict.capitalize()}:** “{each.claim.statement}”"
        + ", in our version of predator-prey" * bool(each.claim.stand_in)
        for verdict in ("supported", "true of the baseline too", "contradicted")
        for each in judgements
        if each.verdict == verdict
    ]
    tested = [each.verdict for each in judgements if each.evidence]
    summary = f"The runs test {len(tested)} claims, and leave {tested.count('inconclusive')} inconclusive."
    return "\n".join([f"{summary} They decide these:", "", *lines])


def maps(report: Report) -> str:
    def cell(group: Group) -> str:
        theirs = published.SUCCESS.get(group.task, {}).get(group.base)
        return f"{100 * group.scores.mean():.0f}" + (f" ({theirs[0]:.0f})" if theirs else "")

    tasks = by_task(group for group in report.groups if not is_grid_task(group.task))
    rows = [
        [task, span(group.steps for group in groups), *(cell(unmodified(groups, a)[task]) for a in LABELS)]
        for task, groups in sorted(tasks.items(), key=lambda item: item[0] not in published.MAPS)
    ]
    return _markdown(["Map", "Steps", *LABELS.values()], rows)


def _against_qmix(report: Report) -> Answer:
    (found,) = (each for each in report.answers if each.against == "qmix")
    return found


def _in_paper(found: Answer) -> str:
    return _signed(published.gain("emix", found.against, found.tasks))


def _ends(found: Answer) -> str:
    return f"{_signed(found.low)} to {_signed(found.high)}"


def _signed(points: float | None) -> str:
    return "–" if points is None else number(points, signed=True)


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


TABLES: dict[str, Callable[[Report], str]] = {
    table.__name__: table for table in (answer, extent, leads, faithful, verdicts, maps)
}
