"""The manual's figures from the published survey. Each stands between `<!-- survey: NAME -->` and its end."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from docs.blocks import fill_blocks
from docs.survey import cells
from emix.compare.answers import INTERVAL_NAME, Answer
from emix.compare.rankings import Place
from emix.paper import health, published
from emix.paper.beta_grid import last_betas, pooled_by_decade, swept, tuning_label, with_tuned_beta
from emix.paper.pages.agreement import training_peaks
from emix.paper.pages.beta import trend
from emix.paper.pages.influence import NOISE, TERM, WHOLE
from emix.paper.variants import READINGS, printed_as
from emix.reporting.provenance import cpu_times
from emix.reporting.report import Report, open_report
from emix.results.conditions import groups_under, name_in
from emix.results.groups import Group, by_algorithm, by_task, scored, unmodified
from emix.results.names import WIN_RATE, label_of, prey_count
from emix.results.run import Run, split
from emix.wording import listed, number, span

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "published" / "survey"
PAGES = ROOT / "README.md", ROOT / "docs" / "findings.md", SURVEY / "README.md"
CONCLUSIONS = {
    "ahead": "EMIX wins more often than QMIX",
    "behind": "EMIX wins less often than QMIX",
    "below_margin": "We find no lead of EMIX over QMIX, and can rule out one as large as the paper's",
    "undecided": "Whether EMIX wins more often than QMIX is undecided",
}
SEEDS = 5  # planned for each algorithm on each of the other maps
LIKE_THE_GAME = {"meets": "yes", "misses": "no", "no evidence": "not known"}
CONDITION_NAMES = {
    "random_actions": "Random actions",
    "noisy_observations": "Noisy observations",
    "messy": "MessySMAC",
    "frozen_ally": "A frozen ally",
    "other_enemies": "Other enemies",
}


def published_report() -> Report:
    return open_report(SURVEY)


def filled(page: str, report: Report) -> str:
    return fill_blocks(page, lambda name: TABLES[name](report))


def battles(report: Report) -> list[Group]:
    """Return the scored groups on maps, under the protocol of the main question."""
    source = report.answers[0].source
    return [g for g in scored(report.groups) if g.scope.label == source and g.metric == WIN_RATE]


def on_the_papers_maps(report: Report) -> list[Group]:
    return [group for group in battles(report) if group.task in published.MAPS]


def simulator_version(report: Report) -> str:
    (version,) = {group.env_version for group in on_the_papers_maps(report)}
    return version


def answer(report: Report) -> str:
    main = report.answers[0]
    return (
        f"**{CONCLUSIONS[main.answer]}.** On the paper's {len(main.tasks)} maps, with "
        f"{cells.seeds(main)} seeds each, EMIX's win rate differs from QMIX's "
        f"by {cells.signed(main.lead)} percentage points ({INTERVAL_NAME} {cells.ends(main)}). "
        f"That is in our simulator, version `{simulator_version(report)}`. "
        f"The authors report a lead of {cells.in_paper(main)} on StarCraft II."
    )


def leaderboard(report: Report) -> str:
    def in_paper(algorithm: str) -> str:
        if (name := printed_as(algorithm)) not in published.ALGORITHMS:
            return "–"
        return number(np.mean([row[name][0] for row in published.SUCCESS.values()]))

    def row(place: Place) -> list[str]:
        name, seeds = place.algorithm, span(len(group.runs) for group in groups[place.algorithm])
        return [label_of(name), number(100 * place.mean), place.ranks, seeds, in_paper(name)]

    groups = by_algorithm(on_the_papers_maps(report))
    rows = map(row, report.rankings[0].places)
    return cells.markdown(
        ["Algorithm", "Battles won (%)", "Possible ranks", "Seeds", "In the paper (%)"], rows
    )


def extent(report: Report) -> str:
    hours, planned = [seconds / 3600 for seconds in cpu_times(report.results.runs)], len(report.results.runs)
    runs = f"{len(hours):,}" + f" of its {planned:,}" * (len(hours) < planned)
    return (
        f"The survey has {runs} runs, which took {sum(hours):.0f} CPU-hours. All were played in our "
        f"simulator (version `{simulator_version(report)}`), and none on StarCraft II."
    )


def leads(report: Report) -> str:
    answers = sorted(_about_the_paper(report), key=lambda found: found.against != "qmix")
    return cells.markdown(cells.LEAD_HEADER, map(cells.lead_row, answers))


def faithful(report: Report) -> str:
    tasks = [task for task in published.MAPS if report.results.fidelity.standing(task) == "meets"]
    readings = [each.algorithm for each in _about_the_paper(report) if each.against == "qmix"]
    answers = (report.results.ask(reading, "qmix", tasks) for reading in readings)
    found = [
        f"{cells.signed(each.lead)} for {label_of(each.algorithm)} ({cells.ends(each)})" for each in answers
    ]
    return (
        f"On {len(tasks)} of these maps, policies trained on StarCraft II win about as often in "
        f"`{simulator_version(report)}` as in the game. There the lead over QMIX is {listed(found)}. "
        f"The paper's is {cells.signed(published.gain('emix', 'qmix', tasks))}."
    )


def surprise_term(report: Report) -> str:
    """Runs are set apart by what became of their surprise network, since the term's size follows from it."""

    def state(run: Run) -> str:
        return health.health_of(run) if health.trains_a_network(run) else "untrained"

    groups = on_the_papers_maps(report)
    qmix, rows = unmodified(groups, "qmix"), []
    for reading in READINGS:
        runs = [
            (run, 100 * (score - qmix[task].scores.mean()))
            for task, group in unmodified(groups, reading).items()
            for run, score in zip(group.runs, group.scores, strict=True)
            if run.status == "finished"
        ]
        for name, alike in sorted(split(runs, lambda each: state(each[0])).items()):
            own, gains = zip(*alike, strict=True)
            distances = [cells.distance(own, metric) for metric in (TERM, WHOLE, NOISE)]
            rows.append([label_of(reading), name, str(len(own)), *distances, cells.signed(np.mean(gains))])
    header = ["Reading", "Surprise network", "Runs", "Surprise term", "Whole update", "Another batch", "Lead"]
    return cells.markdown(header, rows)


def robustness(report: Report) -> str:
    ((_, judgements),) = report.results.judgements
    labels = list(dict.fromkeys(each.claim.condition for each in judgements if each.claim.condition))
    names = [*READINGS, "smirl_qmix", "qmix"]
    rankings = [report.results.ranking(names, published.MAPS, condition=label) for label in labels]
    means = [{place.algorithm: place.mean for place in ranking.places} for ranking in rankings]
    # Of the final policy too, where a run's usual score averages its last evaluations.
    undisturbed = {name: means[0][name] + rankings[0].drops[name] for name in names}
    rows = ([label_of(name), *(number(100 * own[name]) for own in (undisturbed, *means))] for name in names)
    header = ["Algorithm", "Undisturbed", *(CONDITION_NAMES[name_in(label)] for label in labels)]
    return cells.markdown(header, rows)


def table_3(report: Report) -> str:
    def row(group: Group) -> list[str]:
        return [
            group.task,
            label_of(group.base),
            str(len(group.runs)),
            cells.wins(training_peaks(group)),
            f"{published.SUCCESS[group.task][printed_as(group.base)][0]:.0f}",
            cells.wins(group.scores),
            cells.wins(unmodified(under_fast, group.base)[group.task].scores),
            cells.networks(group.finished),
        ]

    groups, under_fast = [g for g in scored(report.groups) if g.scope.protocol == "paper"], battles(report)
    measures = ["Peak in training", "In the paper", "Final tests", "Under `fast`"]
    return cells.markdown(["Map", "Algorithm", "Seeds", *measures, "Surprise networks"], map(row, groups))


def table_3_leads(report: Report) -> str:
    def row(found: Answer) -> list[str]:
        under_fast = report.results.ask(found.algorithm, found.against, found.tasks, protocol="fast")
        return [*cells.lead_row(found), cells.seeds(found), cells.signed(under_fast.lead)]

    asked = {question.name for question in report.results.questions if question.protocol == "paper"}
    answered = (found for found in report.answers if found.name in asked and found.runs)
    return cells.markdown([*cells.LEAD_HEADER, "Seeds", "Under `fast`"], map(row, answered))


def beta(report: Report) -> str:
    def row(ends: tuple[float, float]) -> list[str]:
        own = [decades[ends] for decades in pooled.values()]
        runs = [run for group in own for run in group.finished]
        title = " to ".join(f"{end:g}" for end in sorted({*ends}))
        wins = (cells.wins(group.scores) for group in own)
        return [
            title,
            span(len(g.runs) for g in own),
            *wins,
            cells.distance(runs, TERM),
            cells.networks(runs),
        ]

    groups = on_the_papers_maps(report)
    pooled = {task: pooled_by_decade(points) for task, points in swept(groups).items()}
    header = ["β", "Runs a map", *pooled, "Surprise term", "Surprise networks"]
    sentence = trend(groups)
    assert sentence
    return cells.markdown(header, map(row, next(iter(pooled.values())))) + f"\n\n{sentence.text}"


def tuning(report: Report) -> str:
    def row(label: str) -> list[str]:
        own = methods[label]
        found = report.results.ask(own[0].algorithm, "emix", [group.task for group in own])
        runs = [run for group in own for run in group.finished]
        last = np.concatenate([last_betas(group) for group in own])
        return [
            label,
            str(len(found.tasks)),
            str(len(runs)),
            f"{np.median(last):.2g} ({last.min():.2g} to {last.max():.2g})",
            cells.distance(runs, TERM),
            cells.signed(found.lead),
            cells.ends(found),
            cells.by_ranks(found),
        ]

    methods = split(with_tuned_beta(on_the_papers_maps(report)), tuning_label)
    measures = ["Last β", "Surprise term", "Lead over β = 0.01", INTERVAL_NAME, "Its runs' scores"]
    return cells.markdown(["Method", "Maps", "Runs", *measures], map(row, sorted(methods)))


def ablations(report: Report) -> str:
    def row(part: str, algorithm: str, against: str) -> list[str]:
        found = report.results.ask(algorithm, against, tasks)
        seeds = " and ".join(span(side) for side in zip(*found.seeds, strict=True))
        lead = cells.signed(found.lead), cells.ends(found), cells.by_ranks(found)
        return [part, str(len(found.tasks)), seeds, *lead]

    groups = by_algorithm(on_the_papers_maps(report))
    twin, four = ({group.task for group in groups[name]} for name in ("twin_qmix", "emix_four_targets"))
    tasks = [task for task in published.MAPS if task in twin & four]
    rows = [
        row("The surprise term: EMIX over TwinQMIX", "emix", "twin_qmix"),
        row("The second target: TwinQMIX over QMIX", "twin_qmix", "qmix"),
        row("Two more targets: four over EMIX's two", "emix_four_targets", "emix"),
    ]
    return cells.markdown(["Part", "Maps", "Seeds", "Lead", INTERVAL_NAME, "Its runs' scores"], rows)


def prey(report: Report) -> str:
    groups = [group for group in scored(report.groups) if prey_count(group.task)]
    rows = {f"{prey_count(task)} prey": by_algorithm(own) for task, own in by_task(groups).items()}
    rows["Trained on 3, tested on 20"] = by_algorithm(groups_under(groups, "many_prey"))
    lines = (
        [title, *(cells.mean(own[name][0].scores) for name in published.ALGORITHMS)]
        for title, own in rows.items()
    )
    return cells.markdown(["Task", *map(label_of, published.ALGORITHMS)], lines)


def stag_hunt(report: Report) -> str:
    """Each run is shown, since a mean of runs that escape the trap and of those that do not fits none."""
    hunts = by_algorithm(group for group in scored(report.groups) if group.task == "stag_hunt")
    rows = (
        [
            label_of(name),
            number(own.scores.mean()),
            ", ".join(number(x, 0) for x in np.sort(own.scores)[::-1]),
        ]
        for name, (own,) in hunts.items()
    )
    return cells.markdown(["Algorithm", "Mean return", "Each run, best first"], rows)


def other_maps(report: Report) -> str:
    def cell(group: Group | None) -> str:
        if not group:
            return "–"
        return cells.wins(group.scores) + f", {len(group.runs)} of {SEEDS} runs" * (len(group.runs) < SEEDS)

    groups = [group for group in battles(report) if group.task not in published.MAPS]
    columns = {name: unmodified(groups, name) for name in published.ALGORITHMS}
    tasks = by_task(group for own in columns.values() for group in own.values())
    rows = (
        [
            task,
            LIKE_THE_GAME[report.results.fidelity.standing(task)],
            span(group.steps for group in ran),
            *(cell(own.get(task)) for own in columns.values()),
        ]
        for task, ran in tasks.items()
    )
    return cells.markdown(["Map", "Like the game", "Steps", *map(label_of, columns)], rows)


def verdicts(report: Report) -> str:
    ((_, judgements),) = report.results.judgements
    alike = split(judgements, lambda each: (each.verdict, each.claim.statement))
    rows = [
        [
            verdict.capitalize(),
            f"“{statement}”" + ", in our version of predator-prey" * bool(own[0].claim.stand_in),
            ", ".join(label_of(each.reading) for each in own),
        ]
        for wanted in ("supported", "true of the baseline too", "contradicted")
        for (verdict, statement), own in alike.items()
        if verdict == wanted
    ]
    tested = [each for each in judgements if each.evidence]
    judged, claims = (len({each.claim.statement for each in own}) for own in (tested, judgements))
    share = "all" if judged == claims else f"{judged} of the"
    inconclusive = sum(each.verdict == "inconclusive" for each in tested)
    return (
        f"The runs test {share} {claims} claims that we list. Judging each reading apart gives "
        f"{len(tested)} verdicts, of which {inconclusive} are inconclusive. These are the others:\n\n"
    ) + cells.markdown(["Verdict", "Claim", "For"], rows)


def maps(report: Report) -> str:
    def cell(group: Group) -> str:
        theirs = published.SUCCESS[group.task].get(group.base)
        return f"{100 * group.scores.mean():.0f}" + (f" ({theirs[0]:.0f})" if theirs else "")

    columns = {
        name: unmodified(on_the_papers_maps(report), name) for name in (*READINGS, *published.ALGORITHMS)
    }
    tasks = by_task(group for own in columns.values() for group in own.values())
    rows = ([task, span(group.steps for group in ran), *map(cell, ran)] for task, ran in tasks.items())
    return cells.markdown(["Map", "Steps", *map(label_of, columns)], rows)


def shortfalls(report: Report) -> str:
    def row(name: str) -> list[str]:
        groups = unmodified(on_the_papers_maps(report), name).values()
        gaps = {g.task: max(0, published.SUCCESS[g.task][name][0] - 100 * g.scores.mean()) for g in groups}
        worst, minutes = max(gaps, key=gaps.__getitem__), sum(g.cpu_seconds or 0 for g in groups) / 60
        largest = f"{gaps[worst]:.0f} on {worst}" if gaps[worst] else "–"
        return [label_of(name), number(np.mean([*gaps.values()])), largest, f"{minutes:.0f}"]

    header = ["Algorithm", "Mean shortfall", "Largest shortfall", "CPU-minutes for one seed"]
    return cells.markdown(header, map(row, published.ALGORITHMS))


def _about_the_paper(report: Report) -> list[Answer]:
    source = report.answers[0].source
    return [each for each in report.answers if each.algorithm in READINGS and each.source == source]


TABLES: dict[str, Callable[[Report], str]] = {
    table.__name__: table
    for table in (
        answer,
        leaderboard,
        extent,
        leads,
        faithful,
        surprise_term,
        robustness,
        table_3,
        table_3_leads,
        beta,
        tuning,
        ablations,
        prey,
        stag_hunt,
        other_maps,
        verdicts,
        maps,
        shortfalls,
    )
}
