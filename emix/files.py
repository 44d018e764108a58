"""Read users' files within stated limits, and write ours whole or not at all."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from emix.errors import EmixError

MAX_YAML_BYTES = 1 << 20
MAX_YAML_VALUES = 200_000  # counted with aliases expanded
MAX_JSON_BYTES = 256 << 20
MAX_NESTING = 32
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_PADDED = re.compile(r"[-+]?0(_?[0-9])+$")
_NOT_TEXT = "is not UTF-8 text. If it is text, save it as UTF-8."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as parent:
        (scratch := Path(parent, path.name)).mkdir()
        yield scratch
        scratch.rename(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=1, allow_nan=False) + "\n")


def copy_file(source: Path, path: Path) -> None:
    data = source.read_bytes()  # outside the block, whose errors name `path`
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size or max_bytes, max_bytes) + 1)
    except OSError as error:
        raise EmixError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise EmixError(f"{path} is larger than the limit of {max_bytes >> 20} MiB for such a file.")
    if not data.strip():
        raise EmixError(f"{path} is empty.")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """Return a file that emix wrote. The parsers of JSON and YAML take bytes, and know UTF-16 too."""
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EmixError(f"{path} {_NOT_TEXT}") from None


def read_json(path: Path) -> Any:
    data = read_bytes(path, MAX_JSON_BYTES)
    try:
        return json.loads(data)
    except RecursionError:
        raise EmixError(f"{path} is nested too deeply.") from None
    except UnicodeDecodeError:
        raise EmixError(f"{path} {_NOT_TEXT}") from None
    except ValueError as error:
        raise EmixError(f"{path} is not valid JSON: {error}.") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_bytes(path, MAX_YAML_BYTES), path)


def parse_yaml(text: str | bytes, source: object) -> Any:
    try:
        _check_yaml_size(text, source)
        return yaml.load(text, _Loader)
    except EmixError:
        raise
    except yaml.reader.ReaderError as error:
        fault = "holds a control character. Remove it." if error.encoding == "unicode" else _NOT_TEXT
        raise EmixError(f"{source} {fault}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise EmixError(f"{source}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        # PyYAML lets plain errors out when a tag or a date does not fit its value.
        raise EmixError(f"{source}: not valid YAML: {str(error).splitlines()[0]}.") from None


class MaybeThousands(float):
    """A number written as 20.000. Where only a whole number fits, its writer may well have meant 20000."""


class _Loader(yaml.SafeLoader):
    """Safe loading that refuses a repeated key, where PyYAML would keep the last without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        return int(node.value) if _PADDED.match(node.value) else super().construct_yaml_int(node)

    def construct_yaml_float(self, node: yaml.ScalarNode) -> float:
        number = super().construct_yaml_float(node)
        return MaybeThousands(number) if THOUSANDS.fullmatch(node.value) else number


# YAML 1.1 reads 1e-3 as text, which no one who sets a learning rate expects.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d[\d_]*\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
# It also reads 020000 as octal, and 08 as text.
_Loader.add_implicit_resolver("tag:yaml.org,2002:int", _PADDED, list("-+0"))
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_yaml_float)


def _check_yaml_size(text: str | bytes, source: object) -> None:
    """Count what the document would expand to, before anything is built."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    anchored_values: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_collections):
                raise EmixError(f"{source}: the alias *{event.anchor} refers to itself.")
            values += anchored_values.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = open_collections.pop()
            anchored_values[anchor] = values - values_before
        else:
            values += 1
        if len(open_collections) > MAX_NESTING:
            raise EmixError(f"{source} is nested more than {MAX_NESTING} levels deep.")
        if values > MAX_YAML_VALUES:
            raise EmixError(f"{source} holds more than {MAX_YAML_VALUES:,} values, aliases expanded.")
