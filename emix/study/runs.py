"""A study's runs, and where their results go."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emix.study.params import Fidelity
from emix.training.identity import RUNS
from emix.training.record import RunConfig

RESULTS = RUNS.parent
LOGS = RESULTS / "logs"
STUDIES = RESULTS / "studies"
REPORTS = RESULTS / "reports"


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

    @property
    def title(self) -> str:
        return f"{self.label} on {self.config.task.name}, seed {self.config.seed}"

    @property
    def log(self) -> Path:
        return log_of(self.folder)

    def train_arguments(self) -> list[str]:
        """Return the arguments of `emix train` that make this run."""
        config = self.config
        arguments = [
            self.base,
            self.task_reference,
            "--seed",
            str(config.seed),
            "--protocol",
            config.protocol,
        ]
        arguments += ["--backend", config.backend, "--out", str(self.folder)]
        # If the code has changed by the time the job starts, its results do not belong in this folder.
        arguments += ["--digest", self.folder.name.rpartition("-")[2]]
        for key, value in self.overrides.items():
            arguments += ["--set", f"{key}={json.dumps(value)}"]
        return arguments


@dataclass(frozen=True)
class Plan:
    study: str
    description: str
    fidelity: Fidelity
    runs: tuple[PlannedRun, ...]

    @property
    def jobs(self) -> list[PlannedRun]:
        """Return each run once, though a study may list it under two names."""
        first: dict[Path, PlannedRun] = {}
        for run in self.runs:
            first.setdefault(run.folder, run)
        return list(first.values())


def log_of(folder: Path) -> Path:
    return LOGS / f"{folder.relative_to(RUNS)}.log"
