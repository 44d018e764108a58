"""What a study planned and what became of each run. It lies beside the study's results table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, model_validator

from emix.envs.changed_names import digest_of
from emix.envs.conditions.kinds import with_strength
from emix.errors import EmixError
from emix.files import read_json
from emix.results.run import Run, RunKey, split
from emix.results.spelling import tidy
from emix.schema import Record, WithShared, read_record
from emix.stats.curves import Score

FORMAT = 5  # stores equal settings once
MANIFEST_NAME = "manifest.json"
# What a study's folder may hold beside its table and its manifest.
FIDELITY_NAME = "fidelity.json"
REPLAYS_NAME = "replays"
ANSWERS_NAME = "answers.json"
DEFAULT_MARGIN = 2.0
MAX_SEEDS = 1000  # per algorithm and task, in a study
NO_AUC = "Only a run's final policy is evaluated under a condition, so it has no auc."


class RunEntry(Record):
    """A `Run` as the manifest stores it. The table has the curves of those that finished or diverged."""

    backend: str
    protocol: str
    task: str
    task_reference: str = ""
    algorithm: str
    base: str
    changes: str = ""
    seed: int
    folder: str
    status: Literal["finished", "diverged", "failed", "missing", "untrained"]
    reason: str = ""
    settings: dict[str, Any] = {}  # noqa: RUF012
    cpu_seconds: float | None = None
    versions: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def of(cls, run: Run) -> "RunEntry":
        return cls(**{name: getattr(run, name) for name in cls.model_fields})

    def as_run(self) -> Run:
        """Its names get the spelling that a table's reader gives them."""
        fields: dict[str, Any] = dict(self)
        fields |= {
            key: tidy(key, fields[key]) for key in ("backend", "protocol", "task", "algorithm", "base")
        }
        return Run(version=self.versions.get("environment", ""), **fields)


class ConditionEntry(Record):
    """One condition of a study, at one strength."""

    name: str
    kind: str = ""  # its wrapper, if it has one
    strength: float | None = None
    task: str = ""  # to play in place of a run's own
    options: dict[str, Any] = {}  # noqa: RUF012
    code: str = ""  # the wrapper's version
    task_code: str = ""  # a digest of that other task
    episodes: PositiveInt
    trained_on: list[str] = []  # noqa: RUF012

    @property
    def label(self) -> str:
        return with_strength(self.name, self.strength)

    @property
    def digest(self) -> str:
        """It changes with anything that changes an evaluation, and not with the name."""
        return digest_of(self.model_dump(mode="json", exclude={"name", "trained_on"}))


class Schedule(Record):
    """How a question adds seeds."""

    seeds: list[int]  # in the order in which they are used
    first: PositiveInt  # how many it starts with. The rank test needs a number that was fixed beforehand.


class Search(Record):
    """The settings that a question tries for each of its sides, on seeds that do not answer it."""

    seeds: Annotated[list[int], Field(min_length=1)]
    # From the label of a setting's search runs to the label under which it answers, if it is chosen.
    candidates: list[Annotated[dict[str, str], Field(min_length=1)]]


class Question(Record):
    """Does `algorithm` lead `against`, or how do several `rank`? What is left empty comes from the runs."""

    name: str = ""
    algorithm: str = ""
    against: str = ""
    rank: list[str] = []  # noqa: RUF012
    tasks: list[str] = []  # noqa: RUF012
    margin: float = Field(default=DEFAULT_MARGIN, ge=0)
    score: Score = "final"
    metric: str = ""
    condition: str = ""
    backend: str = ""
    protocol: str = ""
    schedule: Schedule | None = None
    search: Search | None = None

    @property
    def sides(self) -> list[str]:
        return self.rank or [self.algorithm, self.against]

    def about(self, sides: list[str]) -> "Question":
        return self.model_copy(
            update={"rank": sides} if self.rank else {"algorithm": sides[0], "against": sides[1]}
        )

    @model_validator(mode="after")
    def _search_fits(self) -> "Question":
        if self.search and len(self.search.candidates) != len(self.sides):
            raise ValueError("its search should have candidates for each side")
        return self

    @model_validator(mode="after")
    def _score_fits(self) -> "Question":
        if self.condition and self.score != "final":
            raise ValueError(NO_AUC)
        return self


class Manifest(WithShared):
    format: int = FORMAT
    table: str
    study: str
    description: str = ""
    command: str = ""  # rebuilds the reports
    commit: str | None = None
    questions: list[Question] = []  # noqa: RUF012
    conditions: list[ConditionEntry] = []  # noqa: RUF012
    runs: list[RunEntry]

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        if data.get("format", FORMAT) < 3:
            data = data | {"format": FORMAT}
            for key, migrate in (("runs", with_diverged_status), ("questions", _without_looks)):
                if isinstance(data.get(key), list):
                    data[key] = list(map(migrate, data[key]))
        return data


def _without_looks(question: Any) -> Any:
    match question:
        case {"schedule": {"seeds": seeds, "looks": [first, *_]}}:
            return question | {"schedule": {"seeds": seeds, "first": first}}
    return question


def with_diverged_status(record: Any) -> Any:
    """Migrate a stored run from the formats in which only its reason said that it had diverged."""
    has_diverged = isinstance(record, dict) and "Training diverged" in str(record.get("reason"))
    return record | {"status": "diverged"} if has_diverged else record


def read_manifest(folder: Path) -> Manifest:
    return read_record(Manifest, folder / MANIFEST_NAME)


def with_planned(logged: Sequence[Run], manifests: Iterable[Manifest]) -> list[Run]:
    """Give the runs of tables what their manifests record, and add the planned runs that have no rows."""
    in_any_version = split(logged, lambda run: run.key._replace(version=""))
    runs: dict[RunKey, Run] = {}
    first: dict[RunKey, tuple[Manifest, Run]] = {}
    for manifest in manifests:
        for run in map(RunEntry.as_run, manifest.runs):
            found = in_any_version.get(run.key._replace(version=""), [])
            if run.status != "finished":
                diverged = [replace(run, curves=each.curves) for each in found if each.status == "diverged"]
                runs |= {each.key: each for each in (diverged if found else [run])}
                continue
            _check_alike(manifest, run, *first.setdefault(run.key._replace(seed=0), (manifest, run)))
            if rows := next((each for each in found if run.version in ("", each.version)), None):
                runs[rows.key] = replace(run, version=rows.version, curves=rows.curves, origin=rows.origin)
            else:
                runs[run.key] = replace(run, status="missing", reason="it has no rows in the table")
    return [*runs.values(), *(run for run in logged if run.key not in runs)]


def _check_alike(manifest: Manifest, run: Run, other: Manifest, theirs: Run) -> None:
    """Two studies may use one name for different runs, which must not be pooled as seeds."""
    for name, value in run.settings.items() if other is not manifest else ():
        if name != "device" and theirs.settings.get(name, value) != value:
            raise EmixError(
                f"{run.algorithm} on {run.task} has {name}={theirs.settings[name]} in the study "
                f"{other.study} and {name}={value} in {manifest.study}, so its runs cannot be "
                f"pooled. Set {name} alike in both, or name one of them under variants."
            )


def locate(path: Path) -> tuple[Path, Manifest | None]:
    """Return the table that a file or a study's folder stands for, and its manifest if it has one."""
    file = (path if path.is_dir() else path.parent) / MANIFEST_NAME
    data = read_json(file) if file.is_file() else None
    # Other tools write files of this name too.
    name = data.get("table") if isinstance(data, dict) else None
    if not isinstance(name, str) or not (path.is_dir() or path.name == Path(name).name):
        return path, None
    return file.parent / Path(name).name, read_record(Manifest, file, lambda _: data)
