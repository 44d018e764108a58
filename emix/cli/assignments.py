"""The option --set."""

from typing import Any

from emix.errors import EmixError
from emix.files import parse_yaml


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs from the command line. Values are YAML."""
    values = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if not key.strip() or not text.strip():
            raise EmixError(f"--set takes KEY=VALUE, such as lr=0.001, not {assignment[:80]!r}.")
        values[key.strip()] = parse_yaml(text, f"--set {key}")
    return values
