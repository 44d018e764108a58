"""Expand a study into its runs. Whatever is wrong with it is found here, before anything trains."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path

from emix.built_in import BUILT_IN
from emix.envs.smacv2.names import SCENARIOS
from emix.envs.tasks import map_names
from emix.errors import EmixError, unknown_name
from emix.results.changes import as_text
from emix.results.spelling import tidy
from emix.study.conditions import plan_condition, undisturbed
from emix.study.params import MAX_CONDITIONS, MAX_RUNS, PARAMS_FILE, Params, Part, Study, Variant, read_params
from emix.study.parts import DEFAULT_SEEDS, PartPlanner, is_algorithm
from emix.study.questions import own_part, plan_question
from emix.study.runs import Plan, PlannedRun
from emix.study.task_names import with_tasks_named_apart

NOTEBOOK_ENDINGS = (".py", ".ipynb")


def plan_study(name: str | None = None, path: Path = PARAMS_FILE) -> Plan:
    return make_plan(read_params(path), name, path)


def make_plan(params: Params, name: str | None = None, source: object = PARAMS_FILE) -> Plan:
    with _blaming(source):
        name = params.choose(name)
        _check_variants(params.variants)
    study = params.studies[name]
    with _blaming(f"{source}, study {name}"):
        for task in study.fidelity.maps or []:
            if task not in (known := map_names() + SCENARIOS):
                raise unknown_name("map", task, known)
        for notebook in map(Path, study.notebooks or []):
            if notebook.suffix not in NOTEBOOK_ENDINGS or not notebook.is_file():
                raise EmixError(
                    f"There is no notebook {notebook}. Name a {' or '.join(NOTEBOOK_ENDINGS)} file."
                )
        parts = study.parts or {key: own_part(key, asked) for key, asked in study.questions.items()}
        _check_size(study, parts)

    runs: list[PlannedRun] = []
    settings_known: set[str] = set()
    for part_name, part in parts.items():
        with _blaming(f"{source}, study {name}, {'part' if study.parts else 'question'} {part_name}"):
            planner = PartPlanner(params.variants, study, part_name, part)
            runs += planner.runs()
            _check_used(part, part.tasks, planner.settings_known)
        settings_known |= planner.settings_known
    runs = with_tasks_named_apart(runs)

    conditions = [undisturbed(study.condition_episodes)] * bool(study.conditions)
    for key, written in study.conditions.items():
        with _blaming(f"{source}, study {name}, condition {key}"):
            conditions += plan_condition(key, written, study.condition_episodes, runs)
            if len(conditions) - 1 > MAX_CONDITIONS:
                raise EmixError(
                    f"A study has at most {MAX_CONDITIONS} conditions, with each strength counted."
                )

    questions, templates = [], []
    for key, asked in study.questions.items():
        for sides in asked.comparisons:
            with _blaming(f"{source}, study {name}, question {key}"):
                question, own_templates = plan_question(key, asked, sides, runs, conditions)
            questions.append(question)
            templates += own_templates

    with _blaming(f"{source}, study {name}"):
        _check_used(study, [task for part in parts.values() for task in part.tasks], settings_known)
        _check_comparable(runs + templates)
    # Without parts, a question that searches trains only the settings that it chooses.
    wanted = [run for run in runs if study.parts or not study.questions[run.part].tune]
    plan = Plan(
        study=name,
        description=study.description,
        fidelity=study.fidelity,
        runs=(),
        questions=tuple(questions),
        templates={(*run.source, run.label, run.task): run for run in templates},
        notebooks=tuple(map(Path, study.notebooks or [])),
        conditions=tuple(conditions),
    )
    return plan.with_runs(wanted)


def _check_variants(variants: Mapping[str, Variant]) -> None:
    folded: dict[str, str] = {}
    for name, variant in variants.items():
        with _blaming(f"variant {name}"):
            if (spelt := tidy("algorithm", name)) in BUILT_IN:
                raise EmixError(f"A built-in algorithm has this name, as {spelt}. Give the variant another.")
            if (other := folded.setdefault(name.casefold(), name)) != name:
                raise EmixError(
                    f"It differs only in letter case from {other}, which results cannot tell apart."
                )
            if not is_algorithm(variant.base):
                raise unknown_name("base", variant.base, BUILT_IN)


def _check_size(study: Study, parts: Mapping[str, Part]) -> None:
    size = 0
    for part in parts.values():
        seeds = part.seeds or study.seeds or DEFAULT_SEEDS
        points = prod(len(values) for values in part.sweep.values())
        size += len(part.algorithms) * len(part.tasks) * len(seeds) * points
    tasks = {task for part in parts.values() for task in part.tasks}
    for asked in study.questions.values():
        seeds_per_algorithm = asked.max_seeds or 0
        if tune := asked.tune:
            sweeps = [tune.sweep | tune.per_algorithm.get(label, {}) for label in asked.labels]
            trials = tune.trials or 1 + min(prod(map(len, sweep.values())) for sweep in sweeps)
            seeds_per_algorithm += trials * len(tune.seeds)
        size += len(asked.labels) * len(asked.tasks or tasks) * seeds_per_algorithm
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
        place = (config.backend, config.protocol, run.task)
        other = first_of_task.setdefault(place, run)
        if other.config.task != config.task:
            raise EmixError(
                f"The task {run.task} is defined in two ways, in {_parts(other, run)}. "
                "Rename one of its files or modules, or use two studies."
            )
        other = first_of_label.setdefault((*place, run.label), run)
        ours, theirs = (each.config.settings | {"base": each.base} for each in (run, other))
        if ours != theirs:
            key = next(key for key in ("base", *ours) if ours[key] != theirs.get(key))
            raise EmixError(
                f"{run.label} on {run.task} would stand for two kinds of run, "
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
