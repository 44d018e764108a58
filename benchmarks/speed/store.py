"""The JSON file. Each entry says what it was made with, since a file is filled over several invocations."""

import platform
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from benchmarks.speed.timing import usable_cores
from emix import __version__
from emix.errors import EmixError
from emix.files import read_json, write_json
from emix.git import commit_of
from emix.sources import PACKAGE_ROOT

HEADER = {"benchmark": "speed", "format": 1, "source": "simulator"}
Section = Literal["measures", "runs"]


def load(path: Path, section: Section) -> dict[str, Any]:
    return _read(path)[section]


def save(path: Path, section: Section, name: str, entry: dict[str, Any]) -> None:
    """Replace one entry. The file is read again, to keep what another invocation has added meanwhile."""
    made_with = machine_and_code() | {"date": datetime.now(UTC).isoformat(timespec="seconds")}
    data = _read(path)
    data[section][name] = entry | {"made_with": made_with}
    write_json(path, data)


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return HEADER | {"measures": {}, "runs": {}}
    data = read_json(path)
    if not isinstance(data, dict) or any(data.get(key) != value for key, value in HEADER.items()):
        raise EmixError(f"{path} is not a file of this benchmark's format. Use another --json.")
    return data


@cache
def machine_and_code() -> dict[str, Any]:
    """Call this early: the commit is the one that was imported, not one made while the benchmark ran."""
    import llvmlite.binding

    model = platform.processor()
    with suppress(OSError, IndexError):
        model = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t :")
    return {
        "cpu": f"{model} ({llvmlite.binding.get_host_cpu_name()})",
        "pinned": bool(usable_cores()),
        "platform": f"{platform.system()} {platform.machine()}",
        "commit": commit_of(PACKAGE_ROOT),
        "versions": {"emix": __version__, "python": platform.python_version()}
        | {name: version(name) for name in ("torch", "numpy", "numba")},
    }
