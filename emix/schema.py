"""Typed records for everything that users write or store, with errors that name the key at fault."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from emix.errors import EmixError, unknown_name
from emix.files import THOUSANDS, MaybeThousands, read_json, write_json

MAX_PROBLEMS_SHOWN = 5
NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}"


class Record(BaseModel):
    """Frozen, with unknown keys and non-finite numbers refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_doubtful_number(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        # YAML reads "yes" and "off" as truth values, which pydantic would take for 1 and 0.
        if isinstance(value, bool) and annotation in (int, float):
            raise ValueError("should be a number")
        if isinstance(value, MaybeThousands | str) and _is_whole(annotation):
            text = value if isinstance(value, str) else f"{value:.3f}"
            if THOUSANDS.fullmatch(text):
                raise ValueError(
                    f"{text} could be {float(text):g} or {text.replace('.', '')}. Write it without the point"
                )
        return value


class WithShared(Record):
    """In its file, a run's `settings` and `versions` are places in the list `shared`, as many repeat."""

    @model_serializer(mode="wrap")
    def _share(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        places: dict[str, int] = {}
        data = dump(self)
        runs = _with_shared(data["runs"], lambda value: places.setdefault(json.dumps(value), len(places)))
        return data | {"runs": runs, "shared": list(map(json.loads, places))}

    @model_validator(mode="before")
    @classmethod
    def _unshare(cls, data: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(shared := data.get("shared"), list):
            return data
        found = dict(enumerate(shared))
        runs = _with_shared(data.get("runs"), lambda place: found.get(place) if type(place) is int else place)
        return {key: value for key, value in data.items() if key != "shared"} | {"runs": runs}


def _with_shared(data: Any, swap: Callable[[Any], Any], depth: int = 3) -> Any:
    if depth and isinstance(data, list):
        return [_with_shared(each, swap, depth - 1) for each in data]
    if depth and isinstance(data, dict):
        return {
            key: swap(value) if key in ("settings", "versions") else _with_shared(value, swap, depth - 1)
            for key, value in data.items()
        }
    return data


def _is_whole(annotation: Any) -> bool:
    """Whether it takes an int, perhaps with limits or beside None, and no float."""
    kinds = get_args(annotation)
    return annotation is int or (float not in kinds and any(map(_is_whole, kinds)))


def check_name(name: str) -> str:
    """Accept only names that are safe as a folder name and in a command."""
    if not re.fullmatch(NAME, name):
        raise EmixError(
            f"{name[:80]!r} cannot be a name. Use up to 80 letters, digits and _ . + - "
            "and begin with a letter or digit."
        )
    return name


Name = Annotated[str, AfterValidator(check_name)]
RecordT = TypeVar("RecordT", bound=BaseModel)


def parse(model: type[RecordT], data: object, source: object) -> RecordT:
    """Validate `data`, or raise an `EmixError` that names `source` and each key at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [_describe(model, problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN]]
        raise EmixError(f"{source}: " + "\n  ".join(problems)) from None


def read_record(model: type[RecordT], path: Path, read: Callable[[Path], Any] = read_json) -> RecordT:
    """Read a stored record in any format up to the model's own. One that names no format has the first."""
    data = read(path)
    check_format(data, model.model_fields["format"].default, path)
    return parse(model, {"format": 1} | data, path)


def write_record(path: Path, record: Record) -> None:
    write_json(path, record.model_dump(mode="json"))


def check_format(data: object, newest: int, source: object) -> None:
    """Refuse a stored mapping whose `format` this release does not know."""
    if not isinstance(data, Mapping):
        raise EmixError(f"{source} should hold keys with values, but holds {type(data).__name__}.")
    version = data.get("format", 1)
    if type(version) is not int or version < 1:
        raise EmixError(f"{source}: format should be a whole number from 1, not {str(version)[:40]!r}.")
    if version > newest:
        raise EmixError(f"{source} has format {version}, but this emix reads up to {newest}. Upgrade emix.")


def _describe(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    location = problem["loc"]
    where = ".".join(str(part)[:80] for part in location)
    if problem["type"] == "extra_forbidden":
        inside = f"in {'.'.join(map(str, location[:-1]))}: " if location[:-1] else ""
        return inside + str(unknown_name("key", location[-1], _keys_at(model, location[:-1])))
    if problem["type"] == "missing":
        return f"{where} is missing."
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    value = problem["input"]
    given = "" if isinstance(value, dict | list) else f" (got {repr(value)[:80]})"
    return f"{where}: {message}{given}." if where else f"{message}{given}."


def _keys_at(model: type[BaseModel], location: tuple[object, ...]) -> list[str]:
    for part in location:
        if part in model.model_fields:
            model = next(_models_in(model.model_fields[str(part)].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
