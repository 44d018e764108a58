"""What a study planned and what became of each run. It lies beside the study's results table."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from emix.files import read_json
from emix.schema import Record, check_format, parse

FORMAT = 2  # adds the questions, a run's task_reference, and the status untrained
MANIFEST_NAME = "manifest.json"
# What a study's folder may hold beside its table and its manifest.
FIDELITY_NAME = "fidelity.json"
REPLAYS_NAME = "replays"
ANSWERS_NAME = "answers.json"
DEFAULT_MARGIN = 2.0


class RunEntry(Record):
    """One planned run. Only a finished run has rows in the table."""

    backend: str
    protocol: str
    task: str
    task_reference: str = ""  # how `emix train` names the task, if not by its name
    algorithm: str
    base: str
    changes: str = ""
    seed: int
    folder: str
    status: Literal["finished", "failed", "missing", "untrained"]
    reason: str = ""
    settings: dict[str, Any] = {}  # noqa: RUF012
    cpu_seconds: float | None = None
    versions: dict[str, str] = {}  # noqa: RUF012


class Schedule(Record):
    """How a question adds seeds. All of it is fixed before any run."""

    seeds: list[int]  # in the order in which they are used
    looks: Annotated[list[PositiveInt], Field(min_length=1)]  # the seeds per task that each look pays for
    seconds: list[PositiveFloat]  # for each task, the estimated CPU time of one seed of both sides


class Search(Record):
    """The settings that a question tries for each of its two sides, on seeds that do not answer it."""

    seeds: Annotated[list[int], Field(min_length=1)]
    # From the label of a setting's search runs to the label under which it answers, if it is chosen.
    candidates: Annotated[
        list[Annotated[dict[str, str], Field(min_length=1)]], Field(min_length=2, max_length=2)
    ]


class Question(Record):
    """Does `algorithm` lead `against`? What is left empty is taken from the runs that both have."""

    name: str = ""
    algorithm: str
    against: str
    tasks: list[str] = []  # noqa: RUF012
    margin: float = Field(default=DEFAULT_MARGIN, ge=0)
    backend: str = ""
    protocol: str = ""
    schedule: Schedule | None = None
    search: Search | None = None

    @model_validator(mode="after")
    def _schedule_fits(self) -> "Question":
        if self.schedule and not 0 < len(self.tasks) == len(self.schedule.seconds):
            raise ValueError("its schedule should price each of its tasks")
        return self


class Manifest(Record):
    format: int = FORMAT
    table: str
    study: str
    description: str = ""
    command: str = ""  # rebuilds the reports
    commit: str | None = None
    questions: list[Question] = []  # noqa: RUF012
    runs: list[RunEntry]


def read_manifest(path: Path) -> Manifest:
    data = read_json(path)
    check_format(data, FORMAT, path)
    return parse(Manifest, data, path)


def table_in(path: Path) -> Path:
    """Return the table of a study's folder. Any other path is taken for a table itself."""
    return path / _table_name(path)


def has_manifest(table: Path) -> bool:
    """Whether the manifest in the folder of `table` describes that table."""
    return _table_name(table.parent) == table.name


def manifest_beside(table: Path) -> Manifest | None:
    return read_manifest(table.with_name(MANIFEST_NAME)) if table.is_file() and has_manifest(table) else None


def _table_name(folder: Path) -> str:
    path = folder / MANIFEST_NAME
    data = read_json(path) if path.is_file() else None
    # Other tools write files of this name too.
    name = data.get("table") if isinstance(data, dict) else None
    return Path(name).name if isinstance(name, str) else ""
