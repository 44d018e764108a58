"""Expand a study into its runs. Whatever is wrong with it is found here, before anything trains."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from emix.envs.tasks import map_names
from emix.errors import EmixError, unknown_name
from emix.study.params import PARAMS_FILE, Params, Part, Study, Variant, read_params
from emix.study.runs import Plan, PlannedRun
from emix.tables.changes import as_text
from emix.training.algorithms import load_algorithm
from emix.training.config import ALGORITHMS, resolve_run
from emix.training.identity import run_path
from emix.training.record import RunConfig

MAX_RUNS = 20_000
DEFAULT_SEEDS = [1, 2, 3, 4, 5]


def plan_study(name: str | None = None, path: Path = PARAMS_FILE) -> Plan:
    return make_plan(read_params(path), name, path)


def make_plan(params: Params, name: str | None = None, source: object = PARAMS_FILE) -> Plan:
    with _blaming(source):
        name = params.choose(name)
        _check_variants(params.variants)
    study = params.studies[name]
    with _blaming(f"{source}, study {name}"):
        _check_size(study)
        for task in study.fidelity.maps or []:
            if task not in map_names():
                raise unknown_name("map", task, map_names())

    runs: dict[tuple[str, Path], PlannedRun] = {}
    settings_known: set[str] = set()
    for part_name, part in study.parts.items():
        with _blaming(f"{source}, study {name}, part {part_name}"):
            planner = _PartPlanner(params.variants, study, part_name)
            for run in planner.runs():
                runs.setdefault((run.label, run.folder), run)
            _check_used(part, part.tasks, planner.settings_known)
        settings_known |= planner.settings_known

    with _blaming(f"{source}, study {name}"):
        _check_used(study, [task for part in study.parts.values() for task in part.tasks], settings_known)
        _check_comparable(list(runs.values()))
    return Plan(name, study.description, study.fidelity, tuple(runs.values()))


@dataclass
class _PartPlanner:
    variants: Mapping[str, Variant]
    study: Study
    name: str

    def __post_init__(self) -> None:
        self.part = self.study.parts[self.name]
        self.backend = self.part.backend or self.study.backend or "sim"
        self.protocol = self.part.protocol or self.study.protocol or "fast"
        self.seeds = self.part.seeds or self.study.seeds or DEFAULT_SEEDS
        self.settings_known: set[str] = set()

    def runs(self) -> Iterator[PlannedRun]:
        for task, label in product(self.part.tasks, self.part.algorithms):
            variant = self._variant(label)
            overrides = self._shared_settings(variant.base, task) | variant.set
            unswept = self._resolve(variant.base, task, overrides).settings
            for values in product(*self.part.sweep.values()):
                point = dict(zip(self.part.sweep, values, strict=True))
                config = self._resolve(variant.base, task, overrides | point)
                # At the value that the algorithm has anyway, a point of a sweep is that algorithm.
                swept = {key: value for key, value in point.items() if config.settings[key] != unswept[key]}
                for seed in self.seeds:
                    seeded = config.model_copy(update={"seed": seed})
                    yield PlannedRun(
                        part=self.name,
                        label=label + "".join(f"_{key}_{as_text(swept[key])}" for key in sorted(swept)),
                        base=variant.base,
                        changes={key: config.settings[key] for key in variant.set | swept},
                        task_reference=task,
                        overrides=overrides | point,
                        config=seeded,
                        folder=run_path(seeded),
                    )

    def _variant(self, label: str) -> Variant:
        if label in self.variants:
            return self.variants[label]
        if not _is_algorithm(label):
            raise unknown_name("algorithm", label, [*ALGORITHMS, *self.variants])
        return Variant(base=label)

    def _shared_settings(self, algorithm: str, task: str) -> dict[str, Any]:
        """Return those settings of the study and the part that `algorithm` has. The narrowest one wins."""
        shared: dict[str, Any] = {}
        for level in (self.study, self.part):
            shared |= level.set | ({"steps": level.steps} if level.steps else {})
            shared |= level.per_task.get(task, {})
        of_task = {key: value for key, value in shared.items() if key.startswith("task.")}
        known = load_algorithm(algorithm).settings_class.model_fields
        self.settings_known.update(known)
        return {key: value for key, value in shared.items() if key in known} | of_task

    def _resolve(self, algorithm: str, task: str, overrides: dict[str, Any]) -> RunConfig:
        # The largest seed is the one that could be out of range.
        seed = max(self.seeds)
        return resolve_run(
            algorithm, task, seed=seed, protocol=self.protocol, backend=self.backend, overrides=overrides
        )


def _is_algorithm(name: str) -> bool:
    return name in ALGORITHMS or ":" in name


def _check_variants(variants: Mapping[str, Variant]) -> None:
    for name, variant in variants.items():
        with _blaming(f"variant {name}"):
            if name in ALGORITHMS:
                raise EmixError("A built-in algorithm has this name. Give the variant another.")
            if not _is_algorithm(variant.base):
                raise unknown_name("base", variant.base, ALGORITHMS)


def _check_size(study: Study) -> None:
    size = 0
    for part in study.parts.values():
        seeds = part.seeds or study.seeds or DEFAULT_SEEDS
        points = prod(len(values) for values in part.sweep.values())
        size += len(part.algorithms) * len(part.tasks) * len(seeds) * points
    if size > MAX_RUNS:
        raise EmixError(
            f"It asks for more than the limit of {MAX_RUNS:,} runs. Split it into several studies."
        )


def _check_used(level: Study | Part, tasks: list[str], settings_known: set[str]) -> None:
    """Refuse a shared setting that reaches no run, as a misspelt one would."""
    for task in level.per_task:
        if task not in tasks:
            raise unknown_name("per_task entry", task, tasks)
    for settings in (level.set, *level.per_task.values()):
        for key in settings:
            if key not in settings_known and not key.startswith("task."):
                raise unknown_name("setting", key, sorted(settings_known))


def _check_comparable(runs: list[PlannedRun]) -> None:
    """A table knows runs by their names alone, so one name must mean one thing."""
    first_of_task: dict[tuple[str, ...], PlannedRun] = {}
    first_of_label: dict[tuple[str, ...], PlannedRun] = {}
    for run in runs:
        config = run.config
        place = (config.backend, config.protocol, config.task.name)
        other = first_of_task.setdefault(place, run)
        if other.config.task != config.task:
            raise EmixError(
                f"The task {config.task.name} is defined in two ways, in {_parts(other, run)}. "
                "Give it the same options everywhere, or use two studies."
            )
        other = first_of_label.setdefault((*place, run.label), run)
        ours, theirs = (each.config.settings | {"base": each.base} for each in (run, other))
        if ours != theirs:
            key = next(key for key in ("base", *ours) if ours[key] != theirs.get(key))
            raise EmixError(
                f"{run.label} on {config.task.name} would stand for two kinds of run, "
                f"in {_parts(other, run)}: {key} is {as_text(theirs[key])} and {as_text(ours[key])}. "
                "Use the same settings for both, or name one of them under variants."
            )


def _parts(first: PlannedRun, second: PlannedRun) -> str:
    return f"part {first.part}" if first.part == second.part else f"parts {first.part} and {second.part}"


@contextmanager
def _blaming(place: object) -> Iterator[None]:
    try:
        yield
    except EmixError as error:
        raise EmixError(f"{place}: {error}") from None
