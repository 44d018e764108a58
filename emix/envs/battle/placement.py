"""Where the units stand when a battle begins."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emix.envs.battle.scenario import WALKABLE, Scenario, Squad
from emix.envs.battle.units import UnitType
from emix.errors import EmixError

MAX_RINGS = 32
# Nearest first, and anticlockwise from the south. The game shows this for three marines, and no other order
# of the corners suited its policies better.
LATTICE = np.array(
    sorted(
        product(range(-MAX_RINGS, MAX_RINGS + 1), repeat=2),
        key=lambda spot: (spot[0] ** 2 + spot[1] ** 2, math.atan2(spot[0], -spot[1]) % math.tau),
    )
)


class Placed(NamedTuple):
    name: str
    x: float
    y: float
    rank: int = 0  # in the order of placing


def place_armies(scenario: Scenario) -> tuple[list[Placed], list[Placed]]:
    """Return the allies in SMAC's order and the enemies in the map's."""
    placed: list[Placed] = []
    for squad in scenario.allies + scenario.enemies:
        placed += _place_squad(scenario, squad, placed)
    n_allies = sum(squad.count for squad in scenario.allies)
    return in_agent_order(placed[:n_allies]), placed[n_allies:]


def in_agent_order(allies: list[Placed]) -> list[Placed]:
    """SMAC numbers its agents by type, then x, then y."""
    return sorted(allies)


def _place_squad(scenario: Scenario, squad: Squad, placed: list[Placed]) -> list[Placed]:
    """Give each unit the first free spot of a square lattice round the point, half a body's width apart."""
    kind, overlap = scenario.units[squad.unit], scenario.rules.overlap

    def clear_of(other: Placed, spots: NDArray[np.float64]) -> NDArray[np.float64]:
        contact = scenario.units[other.name].radius + kind.radius - overlap
        return spots[np.hypot(*(spots - (other.x, other.y)).T) > contact - 1e-6]

    free = (squad.at + LATTICE * (kind.radius - overlap / 2)).round(9)
    for other in placed:
        if scenario.units[other.name].moves == kind.moves:
            free = clear_of(other, free)
    own: list[Placed] = []
    for rank in range(len(placed), len(placed) + squad.count):
        spot = next(((x, y) for x, y in free if _clear_of_walls(scenario, kind, x, y)), None)
        if spot is None:
            raise EmixError(f"There is no room for {squad.count} x {squad.unit} at {list(squad.at)}.")
        own.append(Placed(squad.unit, float(spot[0]), float(spot[1]), rank))
        free = clear_of(own[-1], free)
    return own


def _clear_of_walls(scenario: Scenario, kind: UnitType, x: float, y: float) -> bool:
    reach = min(kind.inner_radius or kind.radius, 0.5) - scenario.rules.overlap
    return all(scenario.cell(x + dx, y + dy) == WALKABLE for dx in (-reach, reach) for dy in (-reach, reach))
