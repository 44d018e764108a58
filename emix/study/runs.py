"""A study's runs, and where their results go."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from emix.envs.conditions.kinds import SIMULATED_BATTLES_ONLY
from emix.results.changes import changes_text
from emix.results.manifest import ConditionEntry, Manifest, Question, RunEntry
from emix.results.run import Run
from emix.runs.evaluations import evaluation_file
from emix.runs.folder import RunFolder
from emix.runs.layout import RESULTS, log_of
from emix.runs.record import RunConfig
from emix.study.cost import Cost
from emix.study.params import FidelityOptions
from emix.training.identity import run_path

STUDIES = RESULTS / "studies"
REPORTS = RESULTS / "reports"
PUBLISHED = Path("published")
TABLE_NAME = "results.csv.gz"
# In a study's folder, an empty file of this name and a digest says which plan its table was made from.
PLAN_STAMP = ".plan-"


@dataclass(frozen=True)
class PlannedRun:
    part: str
    label: str  # the algorithm's name in the results table
    base: str
    changes: dict[str, Any]  # what sets `label` apart from `base`
    task_reference: str
    overrides: dict[str, Any]
    config: RunConfig
    folder: Path
    cost: Cost
    task_label: str = ""  # where the study holds its task under several options

    @property
    def task(self) -> str:
        """The task's name in the results table."""
        return self.task_label or self.config.task.name

    @property
    def task_names(self) -> set[str]:
        """What a question may call its task."""
        return {self.task, self.config.task.name, self.task_reference}

    @property
    def title(self) -> str:
        return f"{self.label} on {self.task}, seed {self.config.seed}"

    @property
    def log(self) -> Path:
        return log_of(self.folder)

    @property
    def is_to_train(self) -> bool:
        return not (RunFolder(self.folder).done_file.exists() or self.has_diverged)

    @property
    def is_begun(self) -> bool:
        return any(path != RunFolder(self.folder).failure_file for path in self.folder.glob("*"))

    @property
    def has_diverged(self) -> bool:
        """That is a result, and stays. Any other failure is tried again."""
        return RunFolder(self.folder).has_diverged()

    @property
    def source(self) -> tuple[str, str]:
        """The backend and protocol under which results know it."""
        config = self.config
        return config.task.family if config.task.runs_user_code else config.backend, config.protocol

    def meets(self, condition: ConditionEntry) -> bool:
        task = self.config.task
        is_possible = condition.kind not in SIMULATED_BATTLES_ONLY or (
            task.is_battle and task.backend == "sim"
        )
        return is_possible and (self.task in condition.trained_on or not condition.trained_on)

    def with_seed(self, seed: int) -> "PlannedRun":
        config = self.config.model_copy(update={"seed": seed})
        return replace(self, config=config, folder=run_path(config))

    def as_run(self) -> Run:
        """Return it as results know it, before it has begun."""
        config = self.config
        return Run(
            backend=config.backend,
            protocol=config.protocol,
            task=self.task,
            algorithm=self.label,
            seed=config.seed,
            base=self.base,
            changes=changes_text(self.changes),
            status="missing",
            settings=config.settings | {key: value for key, value in self.overrides.items() if "." in key},
            folder=self.folder.as_posix(),
            task_reference=self.task_reference if self.task_reference != self.task else "",
        )

    def train_arguments(self) -> list[str]:
        """Return the arguments of `emix train` that make this run."""
        config = self.config
        arguments = [self.base, self.task_reference, "--seed", str(config.seed)]
        arguments += ["--protocol", config.protocol, "--backend", config.backend, "--out", str(self.folder)]
        # If the code has changed by the time the job starts, its results do not belong in this folder.
        arguments += ["--digest", self.folder.name.rpartition("-")[2]]
        for key, value in self.overrides.items():
            arguments += ["--set", f"{key}={json.dumps(value)}"]
        return arguments


def conditions_option(conditions: Iterable[ConditionEntry]) -> str:
    entries = [each.model_dump(mode="json", exclude_defaults=True) for each in conditions]
    return f"--conditions={json.dumps(entries)}"


@dataclass(frozen=True)
class Plan:
    study: str
    description: str
    fidelity: FidelityOptions
    runs: tuple[PlannedRun, ...]
    questions: tuple[Question, ...] = ()
    # The runs that a question may add with other seeds, by backend, protocol, label and task.
    templates: Mapping[tuple[str, str, str, str], PlannedRun] = field(default_factory=dict)
    notebooks: tuple[Path, ...] = ()
    conditions: tuple[ConditionEntry, ...] = ()

    @property
    def jobs(self) -> list[PlannedRun]:
        """Return each run once, though a study may list it under two names."""
        first: dict[Path, PlannedRun] = {}
        for run in self.runs:
            first.setdefault(run.folder, run)
        return list(first.values())

    @property
    def digest(self) -> str:
        """It changes with anything that params.yaml or the code decides about the table and the reports."""
        text = self.manifest(run.as_run() for run in self.runs).model_dump_json() + str(self.notebooks)
        return sha256(text.encode()).hexdigest()[:12]

    def manifest(self, runs: Iterable[Run]) -> Manifest:
        return Manifest(
            table=TABLE_NAME,
            study=self.study,
            description=self.description,
            command=f"snakemake --cores all --config study={self.study}",
            questions=list(self.questions),
            conditions=list(self.conditions),
            runs=list(map(RunEntry.of, runs)),
        )

    def conditions_of(self, run: PlannedRun) -> list[ConditionEntry]:
        return list(filter(run.meets, self.conditions))

    def lacking(self, run: PlannedRun) -> list[ConditionEntry]:
        return [each for each in self.conditions_of(run) if not evaluation_file(run.folder, each).exists()]

    def unevaluated(self, run: PlannedRun) -> list[ConditionEntry]:
        """Return the conditions that the run is still to be evaluated under. That takes its weights."""
        if self.conditions and run.is_to_train:
            return self.conditions_of(run)
        lacking = self.lacking(run)
        return lacking if lacking and RunFolder(run.folder).can_play() else []

    def evaluate_arguments(self, run: PlannedRun) -> list[str]:
        """Return the arguments of `emix evaluate-run`."""
        return [str(run.folder), "--task", run.task_reference, conditions_option(self.conditions_of(run))]

    def with_runs(self, more: Iterable[PlannedRun]) -> "Plan":
        runs: dict[tuple[str, Path], PlannedRun] = {}
        for run in (*self.runs, *more):
            runs.setdefault((run.label, run.folder), run)
        return replace(self, runs=tuple(runs.values()))

    def possible_runs(self, seeds_present: set[int]) -> Iterator[PlannedRun]:
        """Yield all that a question could come to, whatever its answer or its search says just now."""
        yield from self.runs
        for question in self.questions:
            if not question.schedule:
                continue
            uses = [(question.sides, question.schedule.seeds)]
            if search := question.search:
                for side in search.candidates:
                    uses += [([*side], search.seeds), ([*side.values()], question.schedule.seeds)]
            for labels, seeds in uses:
                keys = product(labels, question.tasks, seeds_present.intersection(seeds))
                yield from (self.run_for(question, *key) for key in keys)

    def run_for(self, question: Question, label: str, task: str, seed: int) -> PlannedRun:
        return self.templates[question.backend, question.protocol, label, task].with_seed(seed)
