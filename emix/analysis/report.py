"""Everything that the pages are made from. The table is read once, and each notebook opens this summary."""

import pickle
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from emix.analysis.names import DEFAULT_BASELINE
from emix.analysis.results import Group, Scope, by_scope
from emix.tables.manifest import Manifest


@dataclass(eq=False)
class Report:
    groups: list[Group]
    baseline: str = DEFAULT_BASELINE
    manifests: list[Manifest] = field(default_factory=list)
    # How each simulated map stands against the real game: meets, misses or no evidence.
    standings: dict[tuple[Scope, str], str] = field(default_factory=dict)
    replays: dict[str, str] = field(default_factory=dict)  # a page of HTML for each task

    @property
    def scopes(self) -> dict[Scope, list[Group]]:
        return by_scope(self.groups)

    @property
    def compared(self) -> list[Group]:
        """The groups that stand side by side. β runs and ablations have pages of their own."""
        return [
            group for group in self.groups if group.role == "compared" or group.algorithm == self.baseline
        ]

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self))


@cache
def open_report(summary: str) -> Report:
    """Open the summary that this same command saved in its private folder. It is never a user's file."""
    report: Report = pickle.loads(Path(summary).read_bytes())
    return report
