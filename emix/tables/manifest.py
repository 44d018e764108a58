"""What a study planned and what became of each run. It lies beside the study's results table."""

from pathlib import Path
from typing import Any, Literal

from emix.files import read_json
from emix.schema import Record, check_format, parse

FORMAT = 1
MANIFEST_NAME = "manifest.json"
# What a study's folder may hold beside its table and its manifest.
FIDELITY_NAME = "fidelity.json"
REPLAYS_NAME = "replays"


class RunEntry(Record):
    """One planned run. Only a finished run has rows in the table."""

    backend: str
    protocol: str
    task: str
    algorithm: str
    base: str
    changes: str = ""
    seed: int
    folder: str
    status: Literal["finished", "failed", "missing"]
    reason: str = ""
    settings: dict[str, Any] = {}  # noqa: RUF012
    cpu_seconds: float | None = None
    versions: dict[str, str] = {}  # noqa: RUF012


class Manifest(Record):
    format: int = FORMAT
    table: str
    study: str
    description: str = ""
    command: str = ""  # rebuilds the reports
    commit: str | None = None
    runs: list[RunEntry]


def read_manifest(path: Path) -> Manifest:
    data = read_json(path)
    check_format(data, FORMAT, path)
    return parse(Manifest, data, path)


def table_in(path: Path) -> Path:
    """Return the table of a study's folder. Any other path is taken for a table itself."""
    manifest = path / MANIFEST_NAME
    data = read_json(manifest) if manifest.is_file() else None
    name = data.get("table") if isinstance(data, dict) else None
    return path / Path(name).name if isinstance(name, str) else path


def manifest_beside(table: Path) -> Manifest | None:
    """Return the manifest in the folder of `table`, if there is one and it describes that table."""
    path = table.with_name(MANIFEST_NAME)
    if not path.is_file():
        return None
    data = read_json(path)
    # Other tools write files of this name too.
    if not isinstance(data, dict) or data.get("table") != table.name:
        return None
    return read_manifest(path)
