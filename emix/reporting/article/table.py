"""The table that SMAC papers print: tasks by algorithms, with the best in bold and a row of means."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, isnan, log10, nan, sqrt
from typing import cast

import pandas as pd

from emix.api import Results
from emix.compare.baseline_tests import RankTest, across_tasks, on_each_task, seeds_fixed_beforehand
from emix.compare.remarks import setting_remarks
from emix.compare.scores import Scores, TaskScores
from emix.errors import EmixError
from emix.files import write_text
from emix.reporting.article.selection import (
    WIDTHS,
    Location,
    Names,
    Selection,
    choose,
    destination,
    remark,
    require_one_of,
)
from emix.reporting.markup import slug, to_latex, to_markdown
from emix.reporting.score_tables import steps_cell, task_cell
from emix.reporting.tables import Cell, Table
from emix.results.groups import Group, by_task, scored
from emix.results.manifest import NO_AUC
from emix.results.names import DEFAULT_BASELINE
from emix.results.spelling import tidy
from emix.stats.curves import SCORES, Floats, Score
from emix.stats.estimates import contrast
from emix.stats.ranks import ALPHA, seeds_to_reject
from emix.wording import counted, number, percent, span

SPREADS = {"ci": "half-width of the 95% t interval", "sd": "standard deviation"}
MARKS = {"higher": "*", "lower": "†", "": ""}
UNFAITHFUL = "‡"
MOST_IN_A_COLUMN = 2  # algorithms that fit one column of a page


def table(
    results: Results,
    algorithms: Names = None,
    tasks: Names = None,
    *,
    out: Location | None = None,
    names: Mapping[str, str] | None = None,
    baseline: str | None = None,
    spread: str = "ci",
    score: str | None = None,
    width: str | None = None,
    **options: str | None,
) -> pd.DataFrame:
    """Return the table of tasks by algorithms, and write it to `out`, a .tex, .md or .csv file.

    Args:
        algorithms, tasks: Those to show, in their order.
        names: From an algorithm or a task to the name under which it is shown.
        baseline: What the others are tested against. By default QMIX if it is shown, and else the first.
        spread: "ci" or "sd".
        width: "column" or "page". By default a page, from three algorithms up.
        score, options: `score`, `metric`, `condition`, `backend` and `protocol`, as for `Results.ask`.
    """
    path = None if out is None else destination(out, (".tex", ".md", ".csv"), results)
    require_one_of("spread", spread, SPREADS)
    require_one_of("score", score or "final", list(SCORES))
    require_one_of("width", width or "page", WIDTHS)
    chosen = choose(results, algorithms, tasks, names, **options)
    if chosen.condition and score == "auc":
        raise EmixError(NO_AUC)
    if baseline:
        require_one_of("baseline", baseline := tidy("algorithm", baseline), chosen.algorithms)
    for own in by_task(scored(chosen.groups)).values():
        _compared(own, "final")
    made = ScoreTable(results, chosen, baseline or DEFAULT_BASELINE, spread, cast(Score, score or "final"))
    for text in setting_remarks(row for pair in made.pairs.values() for row in pair):
        remark(text)
    shown = made.table(slug(path.stem if path else "scores"))
    if path:
        spans_page = width == "page" if width else len(chosen.algorithms) > MOST_IN_A_COLUMN
        forms = {".tex": to_latex(shown, spans_page), ".md": to_markdown(shown), ".csv": shown.csv()}
        write_text(path, forms[path.suffix.lower()])
    shown.data.attrs["caption"] = shown.caption
    return shown.data


@dataclass(frozen=True)
class ScoreTable:
    results: Results
    chosen: Selection
    preferred_baseline: str
    spread: str = "ci"
    score: Score = "final"

    @cached_property
    def baseline(self) -> str:
        shown = self.chosen.algorithms
        return self.preferred_baseline if self.preferred_baseline in shown else next(iter(shown))

    @cached_property
    def rows(self) -> dict[str, TaskScores]:
        """Of the tasks whose algorithms can be compared. A report shows the others too, but ranks nothing."""
        rows = {}
        for task, own in by_task(scored(self.chosen.groups)).items():
            with suppress(EmixError):
                rows[task] = _compared(own, self.score)
        return rows

    @cached_property
    def pairs(self) -> dict[str, Scores]:
        others = [name for name in self.chosen.algorithms if name != self.baseline]
        return {name: self._scores_of(name, self.baseline) for name in others}

    @cached_property
    def shared(self) -> Scores:
        """The tasks that all ran. Win rates and returns are never averaged together."""
        scores = self._scores_of(*self.chosen.algorithms)
        return scores.of_wins() or scores

    @cached_property
    def tested_seeds(self) -> int | None:
        return seeds_fixed_beforehand(self.results.questions, self.chosen.groups)

    def table(self, label: str = "scores") -> Table:
        tests = {name: on_each_task(pair, self.tested_seeds) for name, pair in self.pairs.items()}
        rows = [self._task_row(own, tests) for own in by_task(self.chosen.groups).values()]
        totals = [self._mean_row()] if len(self.shared) > 1 else []
        totals += [self._undisturbed_row()] if self.shared and self.chosen.condition else []
        title = f"{'Time average of the' if self.score == 'auc' else 'Final'} {self.chosen.metrics}"
        title += f" under {self.chosen.condition}" * bool(self.chosen.condition)
        return Table(title, rows + totals, self._note(), label=label, totals=len(totals))

    def _scores_of(self, *algorithms: str) -> Scores:
        """Each task is scored at the step of its whole row, so that tests are of the figures shown."""
        found = Scores.of(*map(self.chosen.side, algorithms), score=self.score)
        rows = [replace(row, steps=self.rows[row.task].steps) for row in found if row.task in self.rows]
        return replace(found, rows=rows)

    def _task_row(self, own: Sequence[Group], tests: Mapping[str, Mapping[str, RankTest]]) -> dict[str, Cell]:
        first, row, names = own[0], self.rows.get(own[0].task), self.chosen.algorithms
        steps = {group: row.steps if row else group.steps for group in scored(own)}
        points = {g: g.metric.scale * g.scores_at(step, self.score) for g, step in steps.items()}
        digits = _digits(first)
        cells = dict.fromkeys(names.values(), Cell("–", "not run", values={"": nan}))
        for group in own:
            counts = {
                "n": len(group.runs),
                "diverged": len(group.diverged),
                "not scored": len(group.unscored),
            }
            about = [f"n={len(group.runs)}" + ", no interval" * (len(group.runs) == 1)]
            about += [f"{counts[key]} {key}" for key in ("diverged", "not scored") if counts[key]]
            cell = Cell("–", values={"": nan})
            if group.runs:
                cell = self._cell([points[group]], digits, tests.get(group.algorithm, {}).get(group.task))
                about += [] if row else [f"at {span([group.steps])} steps"]
            values = {**cell.values, **{key: count for key, count in counts.items() if count or key == "n"}}
            values |= {} if row else {"steps": group.steps}
            cells[names[group.algorithm]] = replace(cell, sub="\n".join(about), values=values)
        name = self.chosen.tasks[first.task]
        is_mixed = any(group.metric != first.metric for group in self.chosen.groups)
        task = replace(
            task_cell(first),
            text=name + f" ({first.metric.unit})" * (is_mixed and not first.metric.is_bounded),
            values={"": name, "note": first.fidelity} | self._origin(first.metric.unit, first.condition),
            mark=UNFAITHFUL * bool(first.fidelity),
        )
        # The spaces keep these headings apart from any algorithm's name.
        heads = {"Task ": task, "Steps ": steps_cell(row.steps) if row else Cell("–", values={"": nan})}
        return heads | (_with_best_in_bold(cells, digits) if row else cells)

    def _mean_row(self) -> dict[str, Cell]:
        pairs = {
            name: replace(pair.where(lambda row: row.task in self.shared.tasks), unscored=())
            for name, pair in self.pairs.items()
        }
        return self._total("Mean", self.shared, across_tasks(pairs, self.tested_seeds))

    def _undisturbed_row(self) -> dict[str, Cell]:
        """It stands beside the scores under a condition, since a policy that never wins drops least."""
        return self._total("Undisturbed", self.shared.undisturbed(), {})

    def _total(self, title: str, scores: Scores, tests: Mapping[str, RankTest]) -> dict[str, Cell]:
        cells, digits = {}, 1 if scores.is_scaled else _digits(scores.groups[0])
        for side, (algorithm, name) in enumerate(self.chosen.algorithms.items()):
            points = [100 * row.scaled(side) if scores.is_scaled else row.points[side] for row in scores]
            cells[name] = self._cell(points, digits, tests.get(algorithm))
        title, unit = (f"{title}, scaled", "0 to 100") if scores.is_scaled else (title, scores.metric.unit)
        values = {"": title} | self._origin(unit, scores.condition)
        heads = {
            "Task ": Cell(title, counted(len(scores), "task"), values=values),
            "Steps ": Cell("", values={"": nan}),
        }
        return heads | _with_best_in_bold(cells, digits)

    def _origin(self, unit: str, condition: str) -> dict[str, object]:
        """What a CSV would lack, having no caption."""
        unit += ", time average" * (self.score == "auc") + f", under {condition}" * bool(condition)
        return {"unit": unit, "source": self.chosen.source}

    def _cell(self, tasks: Sequence[Floats], digits: int, test: RankTest | None) -> Cell:
        """Of several tasks, the standard deviation is that of a mean of one run on each."""
        mean, _, high = contrast([(1 / len(tasks), values) for values in tasks])
        spread = high - mean
        if self.spread == "sd" and not isnan(spread):
            spread = sqrt(sum(values.var(ddof=1) for values in tasks)) / len(tasks)
        text = number(mean, digits) + f" ± {number(spread, digits)}" * (not isnan(spread))
        values: dict[str, object] = {"": mean, SPREADS[self.spread]: spread}
        values |= {"p": test.p, "adjusted p": test.adjusted} if test else {}
        return Cell(text, values=values, mark=MARKS[test.finding] if test else "")

    def _note(self) -> str:
        chosen, scores = self.chosen, self.shared
        notes = [f"Source: {chosen.source}.", f"Mean ± {SPREADS[self.spread]}, over {chosen.seeds}."]
        notes += ["One seed gives no ±."] * any(len(group.runs) == 1 for group in chosen.groups)
        if chosen.condition:
            notes.append("Each run's final policy is tested. Undisturbed: the same without the condition.")
        elif self.score == "final":
            notes.append("A run's score is its mean over the last 10% of training.")
        notes += ["Bold: the highest mean, significant or not."] * bool(self.pairs)
        if 1 < len(scores) < len(chosen.tasks):
            which = "have a win rate and " * any(g.metric != scores.metric for g in chosen.groups)
            notes.append(f"The mean is over the {len(scores)} tasks that {which}all algorithms ran.")
        if scores and scores.is_scaled:
            notes.append("For the mean, each task's lowest and highest evaluation count as 0 and 100.")
        if len(self.rows) < len(by_task(scored(chosen.groups))):
            notes.append("In a row without steps the algorithms ran unalike, and are not compared.")
        notes += self._about_marks()
        if any(group.fidelity for group in chosen.groups):
            notes.append(f"{UNFAITHFUL}: the simulator is not shown to play this map as StarCraft II does.")
        return " ".join([*notes, *chosen.lost_runs])

    def _about_marks(self) -> list[str]:
        sizes = [min(own) for pair in self.pairs.values() for own in pair.seeds]
        if not sizes:
            return []
        seeds = f" on the first {self.tested_seeds} seeds, the number fixed beforehand" * bool(
            self.tested_seeds
        )
        corrected = f"false discovery rate of {percent(ALPHA)} in each column" if len(self.rows) > 1 else ""
        notes = [
            f"{MARKS['higher']} ({MARKS['lower']}): runs score significantly higher (lower) than those of "
            f"{self.chosen.algorithms[self.baseline]}, by a two-sided Mann-Whitney U test{seeds} "
            f"({(corrected and corrected + ', Benjamini-Hochberg') or f'p ≤ {ALPHA}'})."
        ]
        if len(self.shared) > 1:
            notes.append(f"For the mean it is one test stratified by task (p ≤ {ALPHA}, Holm's correction).")
        if min(*sizes, self.tested_seeds or sizes[0]) < seeds_to_reject(1):
            notes.append(f"With fewer than {seeds_to_reject(1)} seeds each, no task can be marked.")
        return notes


def _compared(groups: Sequence[Group], score: Score) -> TaskScores:
    """Raise `EmixError` if the algorithms on this task had different budgets or options."""
    if not (row := TaskScores.of(groups, score)):
        raise EmixError(f"On {groups[0].task}, the algorithms' evaluations share no step.")
    Scores([row]).require_alike()
    return row


def _digits(group: Group) -> int:
    """Enough for three significant figures of the task's largest score, and at least one."""
    return min(6, max(1, 2 - floor(log10(group.metric.scale * max(map(abs, group.bounds))))))


def _with_best_in_bold(cells: Mapping[str, Cell], digits: int) -> dict[str, Cell]:
    """Means that are printed alike are bold alike, unless all are."""
    means = {name: round(cast(float, cell.values[""]), digits) for name, cell in cells.items()}
    distinct = {mean for mean in means.values() if not isnan(mean)}
    best = max(distinct) if len(distinct) > 1 else nan
    return {
        name: replace(cell, style="bold") if means[name] == best else cell for name, cell in cells.items()
    }
