"""What a notebook opens: results, with the baseline, the simulator's fidelity and the replays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from emix.api import SEARCH_PAGE, Results, load_results
from emix.errors import EmixError
from emix.fidelity.record import Fidelity, published_path, read_fidelity
from emix.questions.answers import Answer, answer_or_reason
from emix.questions.papers import Judgement, Paper
from emix.results.grouping import check_baseline
from emix.results.groups import Group, Scope, by_scope, scored
from emix.results.manifest import FIDELITY_NAME, REPLAYS_NAME, Question, table_in
from emix.results.names import ALGORITHM_LABELS, DEFAULT_BASELINE, is_grid_task

FIDELITY_MARKS = {"misses": "misses fidelity targets", "no evidence": "no fidelity evidence", "meets": ""}
Location = str | Path


@dataclass(eq=False)
class Report:
    results: Results
    baseline: str = DEFAULT_BASELINE
    fidelity: Fidelity = field(default_factory=lambda: read_fidelity(published_path()))
    replays: dict[str, Path] = field(default_factory=dict)  # a page of HTML for each task

    def __post_init__(self) -> None:
        for group in self.groups:
            if group.scope.backend == "sim" and not is_grid_task(group.task):
                # A measurement says nothing about another version of the simulator.
                applies = group.env_version in ("", self.fidelity.version)
                standing = self.fidelity.standing(group.task) if applies else "no evidence"
                group.fidelity = FIDELITY_MARKS[standing]

    @property
    def groups(self) -> list[Group]:
        """The seeds of each algorithm on each task, less the runs that only searched for settings."""
        return [group for group in self.results.groups if group.page != SEARCH_PAGE]

    @property
    def scopes(self) -> dict[Scope, list[Group]]:
        return by_scope(self.groups)

    @property
    def compared(self) -> list[Group]:
        """The groups that stand side by side. A paper's variants have pages of their own."""
        return [group for group in self.groups if not group.page or group.algorithm in self._asked_about]

    @cached_property
    def answers(self) -> list[Answer]:
        """The studies' own questions. Without any, each algorithm against the baseline, a user's first."""
        if self.results.questions or all(group.algorithm != self.baseline for group in self.groups):
            return self.results.answers()
        others = sorted(scored(self.compared), key=lambda group: group.base in ALGORITHM_LABELS)
        names = dict.fromkeys(group.algorithm for group in others if group.algorithm != self.baseline)
        found = [
            answer_or_reason(Question(algorithm=name, against=self.baseline), self.groups) for name in names
        ]
        return sorted(found, key=lambda answer: answer.lead is None)

    @cached_property
    def judgements(self) -> list[tuple[Paper, list[Judgement]]]:
        return [(paper, paper.judgements(self.groups)) for paper in self.results.papers]

    @cached_property
    def _asked_about(self) -> set[str]:
        return {self.baseline, *(side for q in self.results.questions for side in (q.algorithm, q.against))}


def open_report(
    paths: Location | Sequence[Location],
    baseline: str = DEFAULT_BASELINE,
    fidelity: Location | None = None,
    replays: Location | None = None,
    at_step: int | None = None,
) -> Report:
    """Take what `emix report` takes. Notebooks that share a kernel read unchanged tables once."""
    tables = tuple(map(Path, [paths] if isinstance(paths, Location) else paths))
    stamps = tuple(path.stat().st_mtime_ns if path.exists() else 0 for path in map(table_in, tables))
    measurement = Path(fidelity or _in_study_folder(tables, FIDELITY_NAME) or published_path())
    return _opened(
        tables, stamps, baseline, measurement, replays or _in_study_folder(tables, REPLAYS_NAME), at_step
    )


@lru_cache(maxsize=1)
def _opened(
    tables: tuple[Path, ...],
    stamps: tuple[int, ...],  # only part of the cache's key
    baseline: str,
    fidelity: Path,
    replays: Location | None,
    at_step: int | None,
) -> Report:
    results = load_results(*tables, at_step=at_step)
    # A table need not hold QMIX, but any other name was typed on purpose.
    if baseline != DEFAULT_BASELINE:
        check_baseline(baseline, results.groups)
    if replays and not Path(replays).is_dir():
        raise EmixError(
            f"{replays} is not a folder. Give --replays a folder of <task>.html files, or leave it out."
        )
    # Files are matched against the tasks, so that a task's name never becomes a path.
    found = {path.stem: path for path in Path(replays).glob("*.html") if path.is_file()} if replays else {}
    pages = {group.task: found[group.task] for group in results.groups if group.task in found}
    return Report(results, baseline, read_fidelity(fidelity), pages)


def _in_study_folder(tables: Sequence[Path], name: str) -> Path | None:
    return next((path / name for path in tables if path.is_dir() and (path / name).exists()), None)
