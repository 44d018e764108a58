"""A measurement of the simulator beside the game, as `emix fidelity` stores it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from emix.files import read_json
from emix.schema import Name, Record, check_format, parse

FORMAT = 1

Check = Literal["random", "near_random", "replayed", "cloned", "heuristic", "learning", "tactics"]
Standing = Literal["meets", "misses", "no evidence"]

TITLES: dict[Check, str] = {
    "random": "Uniform random play",
    "near_random": "Nearly random play (context only)",
    "replayed": "The recording, replayed step by step",
    "cloned": "A policy cloned from the recording",
    "heuristic": "The closest-enemy heuristic",
    "learning": "QMIX's learning curve",
    "tactics": "Kiting and alternating fire",
}


class Row(Record):
    """One figure from the simulator, beside the game's."""

    check: Check
    task: Name
    quantity: str
    simulator: float
    simulator_error: float | None = None  # the standard error of that mean
    n: int = Field(ge=1)  # episodes, transitions or training runs behind it
    game: float | None = None  # None where the game gives a tactic but no number
    # The row meets its target if `simulator` lies between these. A row without them is context.
    target: tuple[float, float] | None = None
    mean_absolute_error: float | None = None
    source: str
    version: str  # of the simulator
    carried: bool = False  # copied from the measurement that ships with the package

    @property
    def verdict(self) -> Literal["meets", "misses", "context"]:
        if self.target is None:
            return "context"
        return "meets" if self.target[0] <= self.simulator <= self.target[1] else "misses"

    def cells(self) -> tuple[str, str, str]:
        """Return the simulator's figure, the game's and the target as text."""
        game = "" if self.game is None else self.show(self.game)
        target = "" if self.target is None else " to ".join(map(self.show, self.target))
        return self.show(self.simulator), game, target

    def show(self, value: float) -> str:
        if self.quantity.startswith("win rate"):
            return f"{value:.1%}"
        if self.check == "replayed":
            return f"{value:.{5 if abs(self.game or 0) < 0.1 else 3}f}"
        return f"{value:.{1 if 'length' in self.quantity else 2}f}"


class Fidelity(Record):
    format: int = FORMAT
    version: str
    episodes: int
    maps: list[Name]
    rows: list[Row]

    def standing(self, task: str) -> Standing:
        """A map meets its targets if no row misses and one at least compares it with a figure of the game."""
        rows = [row for row in self.rows if row.task == task and row.version == self.version]
        if any(row.verdict == "misses" for row in rows):
            return "misses"
        has_evidence = any(row.verdict == "meets" and row.game is not None for row in rows)
        return "meets" if has_evidence else "no evidence"


def read_fidelity(path: Path | str) -> Fidelity:
    data = read_json(Path(path))
    check_format(data, FORMAT, path)
    return parse(Fidelity, data, path)


def published_path() -> Path:
    return Path(__file__).parent / "published.json"
