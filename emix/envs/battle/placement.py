"""Where the units stand when a battle begins."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from emix.envs.battle.scenario import WALKABLE, Group, Point, Scenario
from emix.envs.battle.units import UnitType
from emix.errors import EmixError

MAX_RINGS = 32
# Nearest first, and anticlockwise from the south. The game shows this for three marines, and its policies win
# less with any other order of the corners.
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
    for group in scenario.allies + scenario.enemies:
        for _ in range(group.count):
            placed.append(Placed(group.unit, *_free_spot(scenario, group, placed), len(placed)))
    n_allies = sum(group.count for group in scenario.allies)
    return in_agent_order(placed[:n_allies]), placed[n_allies:]


def in_agent_order(allies: list[Placed]) -> list[Placed]:
    """SMAC numbers its agents by type, then x, then y."""
    return sorted(allies)


def _free_spot(scenario: Scenario, group: Group, placed: list[Placed]) -> Point:
    """Return the first free spot of a square lattice round the group's point, half a body's width apart."""
    kind, overlap = scenario.units[group.unit], scenario.rules.overlap
    others = [other for other in placed if scenario.units[other.name].moves == kind.moves]
    centres = np.array([complex(other.x, other.y) for other in others])
    contact = np.array([scenario.units[other.name].radius for other in others]) + kind.radius - overlap
    spots = (group.at + LATTICE * (kind.radius - overlap / 2)).round(9)
    is_free = (abs((spots @ (1, 1j))[:, None] - centres) > contact - 1e-6).all(axis=1)
    for x, y in spots[is_free]:
        if _clear_of_walls(scenario, kind, x, y):
            return float(x), float(y)
    raise EmixError(f"There is no room for {group.count} x {group.unit} at {list(group.at)}.")


def _clear_of_walls(scenario: Scenario, kind: UnitType, x: float, y: float) -> bool:
    reach = min(kind.inner_radius or kind.radius, 0.5) - scenario.rules.overlap
    return all(scenario.cell(x + dx, y + dy) == WALKABLE for dx in (-reach, reach) for dy in (-reach, reach))
