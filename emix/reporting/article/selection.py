"""The algorithms and tasks that a table or a figure shows, in the author's order and under their names."""

import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from emix.api import Results
from emix.compare.remarks import divergence_remarks
from emix.errors import EmixError, unknown_name
from emix.results.groups import Group, by_algorithm, by_scope, by_task, scored
from emix.results.names import BACKEND_LABELS, WIN_RATE, label_of
from emix.results.run import split
from emix.results.spelling import tidy
from emix.wording import counted, listed, span

Location = str | PathLike[str]
Names = Iterable[str] | None
WIDTHS = {"column": 3.25, "page": 6.75}  # in inches, as at ICML and AISTATS


@dataclass(frozen=True)
class Selection:
    groups: Sequence[Group]  # in the order of their tasks
    order: Sequence[str] = ()  # of the algorithms, if not the reports' own
    names: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by "task" or "algorithm", and name

    @property
    def algorithms(self) -> dict[str, str]:
        """The name under which each is shown."""
        present = by_algorithm(self.groups)
        ordered = (name for name in self.order or present if name in present)
        return {name: self.names.get(("algorithm", name), label_of(name)) for name in ordered}

    @property
    def tasks(self) -> dict[str, str]:
        return {task: self.names.get(("task", task), task) for task in by_task(self.groups)}

    def side(self, algorithm: str) -> dict[str, Group]:
        return {group.task: group for group in self.groups if group.algorithm == algorithm}

    @property
    def source(self) -> str:
        scope, versions = self.groups[0].scope, listed(filter(None, (g.env_version for g in self.groups)))
        where = BACKEND_LABELS.get(scope.backend, scope.backend) + f" ({versions})" * bool(versions)
        where = f"the emix {where}, not StarCraft II" if scope.backend == "sim" else where
        return f"{where}; {scope.protocol} protocol"

    @property
    def condition(self) -> str:
        return self.groups[0].condition

    @property
    def metrics(self) -> str:
        return " or ".join(
            dict.fromkeys(re.sub("^Test", "test", group.metric.label) for group in self.groups)
        )

    @property
    def seeds(self) -> str:
        """Such as "5 seeds (40 for EMIX and QMIX)"."""
        counts = {
            name: span(len(group.runs) for group in own)
            for algorithm, name in self.algorithms.items()
            if (own := scored(self.side(algorithm).values()))
        }
        alike = sorted(split(counts, counts.__getitem__).items(), key=lambda item: -len(item[1]))
        (usual, _), *others = alike or [("0", [])]
        exceptions = "; ".join(f"{count} for {listed(names, 100)}" for count, names in others)
        return f"{usual} seed{'s' * (usual != '1')}" + f" ({exceptions})" * bool(others)

    @property
    def lost_runs(self) -> list[str]:
        unscored = sum(len(group.unscored) for group in self.groups)
        return [
            *divergence_remarks(self.groups),
            *[f"Without a score, and left out: {counted(unscored, 'run')}."] * bool(unscored),
        ]


def choose(
    results: Results,
    algorithms: Names,
    tasks: Names,
    names: Mapping[str, str] | None,
    comparable: bool = True,
    /,
    *,
    metric: str | None = None,
    condition: str | None = None,
    backend: str | None = None,
    protocol: str | None = None,
) -> Selection:
    """With `comparable`, keep one source, and by default only win rates and no variant with its own page."""
    every = results.scored_by(metric, condition)
    present = {
        "algorithm": by_algorithm(every),
        "task": by_task(every),
        "backend": {group.scope.backend for group in every},
        "protocol": {group.scope.protocol for group in every},
    }
    given = {"algorithm": algorithms, "task": tasks, "backend": backend, "protocol": protocol}
    asked = {kind: _known(kind, given[kind], present[kind]) for kind in given}

    def key(group: Group) -> dict[str, str]:
        return {"algorithm": group.algorithm, "task": group.task} | vars(group.scope)

    groups = [g for g in every if all(key(g)[kind] in own for kind, own in asked.items() if own)]
    if not scored(groups):
        raise EmixError("None of these has a scored run. Runs that stopped early are scored with --at-step.")
    if comparable:
        groups = _comparable(groups, asked)
    for kind in ("algorithm", "task"):
        if lacking := [name for name in asked[kind] if all(key(g)[kind] != name for g in scored(groups))]:
            raise EmixError(
                f"{listed(lacking)} has no scored run beside the others ({groups[0].scope.label}). "
                "Runs of different sources are never compared."
            )
    if asked["task"]:
        groups.sort(key=lambda group: asked["task"].index(group.task))
    return _renamed(Selection(groups, asked["algorithm"]), names or {}, present)


def destination(out: Location, endings: Sequence[str], results: Results) -> Path:
    path = Path(out)
    if path.suffix.lower() not in endings or path.is_dir():
        raise EmixError(f"--out {path} should be a file that ends in one of {', '.join(endings)}.")
    if path.resolve() in {Path(source).resolve() for source in {run.origin.path for run in results.runs}}:
        raise EmixError(f"--out {path} holds the results themselves. Choose another file.")
    return path


def require_one_of(kind: str, given: str, valid: Collection[str]) -> None:
    if given not in valid:
        raise unknown_name(kind, given, valid)


def remark(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr)


def _known(kind: str, given: Names, present: Collection[str]) -> list[str]:
    found = [tidy(kind, name) for name in ([given] if isinstance(given, str) else given or ())]
    for name in found:
        require_one_of(kind, name, present)
    return list(dict.fromkeys(found))


def _comparable(groups: list[Group], asked: Mapping[str, list[str]]) -> list[Group]:
    def cover(own: Sequence[Group]) -> tuple[int, ...]:
        """A source that has all that was asked for comes before a larger one."""
        named = len(by_algorithm(own)) * bool(asked["algorithm"]), len(by_task(own)) * bool(asked["task"])
        return *named, len(own)

    scope, *others = sorted(by_scope(groups).values(), key=lambda own: cover(scored(own)), reverse=True)
    for other in others:
        cure = "Choose it with --backend or --protocol, or give only its table."
        remark(f"Another source is left out: {other[0].scope.label}. {cure}")
    kept = scope = _without_untrained(scope)
    if not asked["algorithm"] and scored(usual := [group for group in kept if not group.page]):
        kept = usual
    if not asked["task"] and scored(wins := [group for group in kept if group.metric == WIN_RATE]):
        kept = wins
    for kind, sort in (("algorithm", by_algorithm), ("task", by_task)):
        if left := [name for name in sort(scope) if name not in sort(kept)]:
            remark(f"Left out, unless named with --{kind}: {listed(left)}.")
    return kept


def _without_untrained(groups: list[Group]) -> list[Group]:
    """Drop the rows and columns that a study has not come to. Those whose runs failed stay, as gaps."""
    begun = [g for g in groups if g.runs or any(run.status != "missing" for run in g.unscored)]
    algorithms, tasks = by_algorithm(begun), by_task(begun)
    waiting = [g.algorithm for g in groups if g.algorithm not in algorithms]
    waiting += [g.task for g in groups if g.task not in tasks]
    if waiting:
        remark(f"Left out, having no score yet: {listed(waiting)}.")
    return [group for group in groups if group.algorithm in algorithms and group.task in tasks]


def _renamed(
    chosen: Selection, names: Mapping[str, str], present: Mapping[str, Collection[str]]
) -> Selection:
    shown: dict[tuple[str, str], str] = {}
    for name, display in names.items():
        kinds = [kind for kind in ("algorithm", "task") if tidy(kind, name) in present[kind]]
        if not kinds:
            raise unknown_name("algorithm or task", name, [*present["algorithm"], *present["task"]])
        shown |= {(kind, tidy(kind, name)): tidy("display name", display) for kind in kinds}
    chosen = replace(chosen, names=shown)
    for displayed in (chosen.algorithms, chosen.tasks):
        for display, alike in split(displayed, displayed.__getitem__).items():
            if len(alike) > 1:
                raise EmixError(
                    f"{listed(alike)} would both be shown as {display}. Give each its own --name."
                )
    return chosen
