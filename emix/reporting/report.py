"""What a notebook opens: results, with the baseline and the replays."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from emix.api import Results, load_results
from emix.built_in import BUILT_IN
from emix.compare.answers import Answer
from emix.compare.rankings import Ranking, ranking_or_reason
from emix.errors import EmixError
from emix.results.groups import Group, by_algorithm, by_task, scored
from emix.results.manifest import MANIFEST_NAME, REPLAYS_NAME, Question
from emix.results.names import DEFAULT_BASELINE

Location = str | Path


@dataclass(frozen=True, eq=False)
class Report:
    results: Results
    baseline: str = DEFAULT_BASELINE
    replays: dict[str, Path] = field(default_factory=dict)  # a page of HTML for each task

    @property
    def groups(self) -> Sequence[Group]:
        return self.results.groups

    @cached_property
    def compared(self) -> list[Group]:
        """The groups that stand side by side. Variants that nobody asks about have their own pages."""
        asked = {self.baseline, *(side for question in self.results.questions for side in question.sides)}
        asked |= {side for answer in self._own_answers for side in (answer.algorithm, answer.against)}
        return [group for group in self.groups if not group.page or group.algorithm in asked]

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The studies' own. Until one of them has its runs, a ranking of what there is comes first."""
        own = [ranking_or_reason(q, self.results.groups_for(q)) for q in self.results.questions if q.rank]
        return own if any(ranking.places for ranking in own) else [*self._ranking_of_all(), *own]

    def _ranking_of_all(self) -> list[Ranking]:
        """Rank those who ran the tasks of the first answer, if they are more than its two sides."""
        if not self.answers or (first := self.answers[0]).lead is None:
            return []
        here = by_algorithm(group for group in scored(self.compared) if group.scope.label == first.source)
        names = [name for name, own in here.items() if by_task(own).keys() >= set(first.tasks)]
        with suppress(EmixError):  # as when their budgets differ
            if len(names) > 2:
                return [
                    self.results.ranking(
                        names,
                        first.tasks,
                        first.margin,
                        score=first.score,
                        metric=first.metric,
                        condition=first.condition or None,
                    )
                ]
        return []

    @cached_property
    def _own_answers(self) -> list[Answer]:
        return self.results.answers()

    @cached_property
    def answers(self) -> list[Answer]:
        """The studies' own questions. Without any, each algorithm against the baseline, a user's first."""
        if self.results.questions or all(group.algorithm != self.baseline for group in self.groups):
            return self._own_answers
        others = sorted(scored(self.compared), key=lambda group: group.base in BUILT_IN)
        names = dict.fromkeys(group.algorithm for group in others if group.algorithm != self.baseline)
        found = self.results.answers([Question(algorithm=name, against=self.baseline) for name in names])
        return sorted(found, key=lambda answer: answer.lead is None)


def open_report(
    paths: Location | Sequence[Location],
    baseline: str = DEFAULT_BASELINE,
    fidelity: Location | None = None,
    replays: Location | None = None,
    at_step: int | None = None,
) -> Report:
    """Take what `emix report` takes. Notebooks that share a kernel read unchanged tables once."""
    tables = tuple(map(Path, [paths] if isinstance(paths, Location) else paths))
    files = [path / MANIFEST_NAME if path.is_dir() else path for path in tables]
    results = _loaded(
        tables, tuple(path.stat().st_mtime_ns for path in files if path.exists()), fidelity, at_step
    )
    # A table need not hold QMIX, but any other name was typed on purpose.
    if baseline != DEFAULT_BASELINE:
        results.require_baseline(baseline)
    if replays and not Path(replays).is_dir():
        raise EmixError(
            f"{replays} is not a folder. Give --replays a folder of <task>.html files, or leave it out."
        )
    folder = replays or next(filter(Path.is_dir, (path / REPLAYS_NAME for path in tables)), None)
    # Files are matched against the tasks, so that a task's name never becomes a path.
    pages = Path(folder).glob("*.html") if folder else ()
    found = {path.stem: path for path in pages if path.is_file() and path.stat().st_size}
    return Report(results, baseline, {g.task: found[g.task] for g in results.groups if g.task in found})


@lru_cache(maxsize=1)
def _loaded(
    tables: tuple[Path, ...], _times: object, fidelity: Location | None, at_step: int | None
) -> Results:
    return load_results(*tables, at_step=at_step, fidelity=fidelity)
