"""Who gives way when two bodies meet."""

from emix.envs.battle.engine.geometry import TINY, direction, length
from emix.envs.battle.engine.terrain import shift
from emix.envs.battle.records import IDLE, PLANTED, WALKING, Battle, Unit, rule

MAX_PUSH = 0.25  # cells at a time, so that nobody is pushed through a wall


@rule
def separate(battle: Battle) -> None:
    """Push overlapping bodies apart, and note who is near enough to another to have to steer."""
    overlap, look_ahead = battle.rules.overlap, battle.rules.look_ahead
    for place in range(battle.n_living):
        unit = battle.units[battle.living[place]]
        unit.crowded = False
        margin = unit.radius + look_ahead + battle.top_speed
        for earlier in range(place):
            other = battle.units[battle.living[earlier]]
            dx, dy, near = other.x - unit.x, other.y - unit.y, margin + other.radius
            squared = dx * dx + dy * dy
            if squared < near * near and unit.moves == other.moves:
                unit.crowded = other.crowded = True
                contact = unit.radius + other.radius - overlap
                if squared < contact * contact - TINY and unit.life > 0 and other.life > 0:
                    _push_apart(battle, unit, other, min(contact - length(dx, dy), MAX_PUSH))


@rule
def _push_apart(battle: Battle, unit: Unit, other: Unit, depth: float) -> None:
    x, y = direction(other.x - unit.x, other.y - unit.y)
    share = _share(battle, unit, other, x, y)
    if share > 0 and unit.speed > 0:
        shift(battle, unit, -x * depth * share, -y * depth * share)
    if share < 1 and other.speed > 0:
        shift(battle, other, x * depth * (1 - share), y * depth * (1 - share))


@rule
def _share(battle: Battle, unit: Unit, other: Unit, x: float, y: float) -> float:
    """Return the part of the overlap that `unit` yields. The direction (x, y) leads from it to `other`."""
    mine, theirs = _firmness(unit, other), _firmness(other, unit)
    if mine != theirs:
        return 1.0 if mine < theirs else 0.0
    if mine != WALKING:
        return 0.5
    if unit.is_enemy != other.is_enemy:
        # Nobody pushes a foe: each takes back what it walked into the other.
        my_advance = max(TINY, unit.pace * (unit.way_x * x + unit.way_y * y))
        return my_advance / (my_advance + max(TINY, -other.pace * (other.way_x * x + other.way_y * y)))
    if unit.way_x * other.way_x + unit.way_y * other.way_y >= 0:
        return 0.5
    return 1 - battle.rules.give_way if unit.rank > other.rank else battle.rules.give_way


@rule
def _firmness(unit: Unit, other: Unit) -> int:
    """Rank a unit in a collision: the lower gives way. An idle unit yields to a friend but not to a foe."""
    if unit.speed == 0:
        return PLANTED + 1
    if unit.stance == IDLE and unit.is_enemy != other.is_enemy:
        return PLANTED
    return unit.stance
