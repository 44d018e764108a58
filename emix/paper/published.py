"""The figures that the EMIX paper prints: StarCraft II, five seeds, 2,000,000 steps."""

import json
from collections.abc import Iterable
from pathlib import Path

SEEDS = 5
STEPS = 2_000_000
ALGORITHMS = ("emix", "smirl_qmix", "qmix", "vdn", "coma", "iql")

_FIGURES = json.loads(Path(__file__).with_name("published.json").read_text(encoding="utf-8"))
# By map, then by algorithm. A success rate is a percentage and its printed ±, whose kind is not stated.
U_AGAINST_QMIX: dict[str, dict[str, int]] = _FIGURES["u_against_qmix"]
SUCCESS: dict[str, dict[str, list[float]]] = _FIGURES["success_percent"]
IN_TABLE_5: list[str] = _FIGURES["in_table_5"]
MAPS = list(SUCCESS)


def gain(algorithm: str, other: str, maps: Iterable[str] = MAPS) -> float:
    """Return the mean lead of one algorithm over another, in points of success rate."""
    leads = [SUCCESS[name][algorithm][0] - SUCCESS[name][other][0] for name in maps]
    return sum(leads) / len(leads)


def disagreements() -> list[tuple[str, str]]:
    """Return the maps and algorithms whose U and whose mean point to opposite sides of QMIX."""
    return [
        (name, algorithm)
        for name, row in U_AGAINST_QMIX.items()
        for algorithm, u in row.items()
        if (u - SEEDS**2 / 2) * gain(algorithm, "qmix", [name]) < 0
    ]
