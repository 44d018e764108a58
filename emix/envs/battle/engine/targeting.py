"""The enemy's mind: one order at the start, and each unit's automatic choice of target.

Allied units have none of this. They do only what they are told.
"""

import math

from emix.envs.battle.engine.geometry import gap, length
from emix.envs.battle.engine.healing import choose_patient
from emix.envs.battle.engine.orders import order_move, order_stop, order_target
from emix.envs.battle.records import NOBODY, STOP, Battle, Unit, rule


@rule
def think(battle: Battle, unit: Unit) -> None:
    """A marching unit looks round now and then. One that is fighting, or lately was, looks every loop."""
    is_alert = battle.loop - unit.engaged_at <= battle.rules.attacker_memory and not unit.heals
    if (is_alert or battle.loop >= unit.next_scan) and unit.windup == 0 and unit.follow_up == 0:
        unit.next_scan = battle.loop + int(battle.rules.scan_period)
        choice = choose_patient(battle, unit) if unit.heals else _choose_target(battle, unit)
        if choice != NOBODY:
            is_first, stands_until = unit.target == NOBODY, unit.busy_until
            order_target(unit, choice)
            if is_first:  # the pause after a kill outlasts the choice of the next target
                unit.chase_x, unit.chase_y, unit.busy_until = unit.x, unit.y, stands_until
            unit.engaged_at, unit.provoked = battle.loop, battle.units[choice].target == unit.id
        elif unit.target != NOBODY:
            order_stop(unit)
    if unit.order == STOP and unit.marching and battle.loop >= unit.busy_until:
        order_move(unit, unit.march_x, unit.march_y)


@rule
def _choose_target(battle: Battle, unit: Unit) -> int:
    """Keep a target that is in range, unless another unit in range is attacking this one and it is not.

    A target that stops attacking this unit loses its hold on it, and the choice is made afresh. An order to
    attack counts, whether or not a shot has been fired.
    """
    if unit.target != NOBODY and gap(unit, battle.units[unit.target]) <= unit.weapon.range:
        if battle.units[unit.target].target == unit.id:
            return unit.target
        if not unit.provoked and not _is_attacked_from_within_range(battle, unit):
            return unit.target
    choice = _best_in_scan_range(battle, unit)
    return choice if choice != NOBODY else _nearest_to_chase(battle, unit)


@rule
def _is_attacked_from_within_range(battle: Battle, unit: Unit) -> bool:
    for index in range(battle.n_allies):
        other = battle.units[index]
        if (
            other.target == unit.id
            and _can_hit(battle, unit, other)
            and gap(unit, other) <= unit.weapon.range
        ):
            return True
    return False


@rule
def _best_in_scan_range(battle: Battle, unit: Unit) -> int:
    """Prefer a unit in weapon range, then one that is attacking this unit, then the nearest."""
    reach = math.inf if battle.enemies_hunt else max(battle.rules.scan_range, unit.weapon.range)
    best, best_priority, best_gap = NOBODY, -1, 0.0
    for index in range(battle.n_allies):
        other = battle.units[index]
        apart = gap(unit, other)
        if apart <= reach and _can_hit(battle, unit, other):
            priority = 2 * (apart <= unit.weapon.range) + (other.target == unit.id)
            if priority > best_priority or (priority == best_priority and apart < best_gap):
                best, best_priority, best_gap = index, priority, apart
    return best


@rule
def _nearest_to_chase(battle: Battle, unit: Unit) -> int:
    """Beyond scan range a unit follows only its target, on a leash, and those who lately raised an alarm."""
    on_leash = length(unit.x - unit.chase_x, unit.y - unit.chase_y) <= battle.rules.leash
    nearest, nearest_gap = NOBODY, math.inf
    for index in range(battle.n_allies):
        other = battle.units[index]
        is_remembered = battle.loop - battle.alarmed_at[unit.id, index] <= battle.rules.attacker_memory
        is_wanted = is_remembered or (index == unit.target and on_leash)
        if is_wanted and _can_hit(battle, unit, other) and gap(unit, other) < nearest_gap:
            nearest, nearest_gap = index, gap(unit, other)
    return nearest


@rule
def _can_hit(battle: Battle, unit: Unit, other: Unit) -> bool:
    return other.life > 0 and battle.damage[unit.id, other.id] >= 0


@rule
def raise_alarm(battle: Battle, victim: Unit, attacker: Unit) -> None:
    """Make `attacker` known to the unit that it hit and, now and then, to that unit's friends nearby."""
    _alarm(battle, victim, attacker)
    if battle.loop - victim.called_at >= battle.rules.help_period:
        victim.called_at = battle.loop
        for index in range(battle.n_allies, battle.n_units):
            if gap(victim, battle.units[index]) <= battle.rules.help_radius:
                _alarm(battle, battle.units[index], attacker)


@rule
def _alarm(battle: Battle, unit: Unit, attacker: Unit) -> None:
    if not unit.heals:
        battle.alarmed_at[unit.id, attacker.id] = unit.next_scan = battle.loop
