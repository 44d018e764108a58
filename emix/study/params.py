"""The schema of params.yaml."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, StrictInt, model_validator

from emix.errors import EmixError, unknown_name
from emix.files import read_yaml
from emix.schema import Name, Record, check_format, parse

FORMAT = 1
PARAMS_FILE = Path("params.yaml")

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


Distinct = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
Value = Annotated[Any, AfterValidator(_single)]
Steps = Annotated[StrictInt, Field(gt=0)]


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
    seeds: Distinct[Annotated[StrictInt, Field(ge=0)]] | None = None
    steps: Steps | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    per_task: dict[str, dict[str, Any]] = Field(default_factory=dict)


class Part(Shared):
    algorithms: Distinct[str]
    tasks: Distinct[str]
    sweep: Annotated[dict[str, Distinct[Value]], AfterValidator(_leaves_task_alone)] = Field(
        default_factory=dict
    )


class Fidelity(Section):
    """The options of `emix fidelity`."""

    episodes: Steps | None = None
    maps: Distinct[str] | None = None


class Study(Shared):
    description: str = ""
    fidelity: Fidelity = Fidelity()
    parts: Annotated[dict[Name, Part], Field(min_length=1)]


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
    data = read_yaml(path)
    check_format(data, FORMAT, path)
    return parse(Params, data, path)
