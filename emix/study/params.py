"""The schema of params.yaml."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt, model_validator

from emix.envs.conditions.kinds import OWN_KIND, split_strength
from emix.errors import EmixError, unknown_name
from emix.files import read_yaml
from emix.results.manifest import DEFAULT_MARGIN, MAX_SEEDS
from emix.results.run import split
from emix.schema import Name, Record, read_record
from emix.stats.curves import Score

FORMAT = 1
PARAMS_FILE = Path("params.yaml")
MAX_RUNS = 20_000
MAX_CONDITIONS = 200  # with each strength counted
MAX_CONDITION_EPISODES = 100_000

Item = TypeVar("Item")


def _distinct(items: list[Any]) -> list[Any]:
    repeated = [item for item, count in Counter(items).items() if count > 1]
    if repeated:
        raise ValueError(f"{str(repeated[0])[:80]} is listed twice")
    return items


def _single(value: Any) -> Any:
    if not isinstance(value, bool | int | float | str) or len(str(value).split()) != 1:
        raise ValueError("should be one number, word, true or false")
    return value


def _leaves_task_alone(settings: dict[str, Any]) -> dict[str, Any]:
    for key in settings:
        if key.startswith("task."):
            raise ValueError(f"{key} would change the task for one algorithm only. Put it under per_task")
    return settings


def _count_as_list(seeds: Any) -> Any:
    if type(seeds) is not int:
        return seeds
    if not 0 < seeds <= MAX_SEEDS:
        raise ValueError(f"should be a number of seeds from 1 to {MAX_SEEDS:,}, or a list of seeds")
    return list(range(1, seeds + 1))


def _as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list) else [value]


def _whole(number: Any) -> Any:
    """YAML reads 1e6 as a float."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Distinct = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
Value = Annotated[Any, AfterValidator(_single)]
Steps = Annotated[StrictInt, Field(gt=0), BeforeValidator(_whole)]
SeedList = Distinct[Annotated[StrictInt, Field(ge=0)]]
Names = Annotated[Distinct[str], BeforeValidator(_as_list)]
Strength = Annotated[float, Field(strict=True)]
Sweep = Annotated[dict[str, Distinct[Value]], AfterValidator(_leaves_task_alone)]


class Section(Record):
    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """A key whose entries are all commented out counts as left out."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class Variant(Section):
    """An algorithm with some settings changed, under a name of its own."""

    base: str
    set: Annotated[dict[str, Value], AfterValidator(_leaves_task_alone)] = Field(default_factory=dict)


class Shared(Section):
    """What a study gives to all its parts, and a part may give for itself."""

    backend: str | None = None
    protocol: str | None = None
    seeds: Annotated[SeedList | None, BeforeValidator(_count_as_list)] = None
    steps: Steps | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    per_task: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Part(Shared):
    algorithms: Distinct[str]
    tasks: Distinct[str]
    sweep: dict[str, Distinct[Value]] = Field(default_factory=dict)
    own_seeds: StrictBool = False  # no two points of the sweep then share a seed


class Tuning(Section):
    """A random search of settings for each side. An algorithm's own sweep adds to the shared one."""

    trials: Annotated[StrictInt, Field(ge=2)] | None = None  # by default, all that the smallest grid has
    seeds: SeedList = Field(default_factory=lambda: [901, 902, 903])
    sweep: Sweep = Field(default_factory=dict)
    per_algorithm: dict[str, Sweep] = Field(default_factory=dict)


class Asked(Section):
    """A question as a study writes it."""

    algorithm: str | None = None
    against: Names | None = None
    rank: Annotated[Distinct[str], Field(min_length=2)] | None = None
    tasks: Names | None = None
    margin: float = Field(DEFAULT_MARGIN, ge=0)
    score: Score = "final"
    metric: str | None = None
    condition: str | None = None
    max_seeds: Annotated[StrictInt, Field(gt=0, le=MAX_SEEDS)] | None = None
    backend: str | None = None
    protocol: str | None = None
    tune: Tuning | None = None

    @model_validator(mode="after")
    def _names_its_sides(self) -> "Asked":
        sides = [self.algorithm, self.against]
        if any(sides) if self.rank else not all(sides):
            raise ValueError("should have algorithm and against, or else rank")
        return self

    @property
    def comparisons(self) -> list[list[str]]:
        """The sides of each answer that it asks for."""
        return [self.rank] if self.rank else [[str(self.algorithm), rival] for rival in self.against or []]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for sides in self.comparisons for label in sides))


class Disturbance(Section):
    """A condition as a study writes it."""

    kind: str | None = None  # by default its name, unless it changes the task
    strength: Annotated[Distinct[Strength] | None, BeforeValidator(_as_list)] = None
    task: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    trained_on: Names | None = None


def _conditions_as_mapping(written: Any) -> Any:
    """A list holds NAME, NAME=STRENGTH or entries of a mapping. A value that is no mapping is a strength."""
    entries: list[tuple[Any, Any]] = []
    for item in _as_list(written):
        entries += item.items() if isinstance(item, dict) else [split_strength(str(item))]
    conditions: dict[str, Any] = {}
    for name, alike in split(entries, lambda entry: str(entry[0])).items():
        values = [value for _, value in alike]
        if len(values) > 1 and not all(isinstance(value, int | float) for value in values):
            raise ValueError(f"{name[:80]} is listed twice. Give it a list of strengths")
        value = values[0] if len(values) == 1 else values
        value = value if isinstance(value, dict) else {"strength": value}
        if OWN_KIND.fullmatch(name):
            name, value = name.partition(":")[2], {"kind": name} | value
        if name.lower() in conditions:  # as a table spells it
            raise ValueError(f"two conditions are named {name.lower()[:80]}")
        conditions[name.lower()] = value
    return conditions


class FidelityOptions(Section):
    """The options of `emix fidelity`."""

    episodes: Steps | None = None
    maps: Distinct[str] | None = None


class Study(Shared):
    description: str = ""
    fidelity: FidelityOptions = FidelityOptions()
    parts: dict[Name, Part] = Field(default_factory=dict)
    questions: dict[Name, Asked] = Field(default_factory=dict)
    conditions: Annotated[dict[Name, Disturbance], BeforeValidator(_conditions_as_mapping)] = Field(
        default_factory=dict
    )
    condition_episodes: Annotated[Steps, Field(le=MAX_CONDITION_EPISODES)] = 128
    notebooks: Names | None = None

    @model_validator(mode="after")
    def _trains_something(self) -> "Study":
        if not self.parts and not self.questions:
            raise ValueError("should have parts, or questions")
        return self


class Params(Section):
    format: int = FORMAT
    study: str
    variants: dict[Name, Variant] = Field(default_factory=dict)
    studies: Annotated[dict[Name, Study], Field(min_length=1)]

    def choose(self, name: str | None) -> str:
        """Return `name`, or without one the file's own choice, provided that such a study exists."""
        name = self.study if name is None else name
        if name not in self.studies:
            raise unknown_name("study", name, self.studies)
        return name


def read_params(path: Path = PARAMS_FILE) -> Params:
    if not path.exists():
        raise EmixError(f"There is no {path} here. Go to a study folder, or make one with: emix init DIR")
    return read_record(Params, path, read_yaml)
