"""Giving a unit an order. A new order cancels the attack in progress; a repeated one changes nothing."""

from emix.envs.battle.records import ATTACK, DOUBLE, HEAL, MOVE, NOBODY, STOP, Unit, rule


@rule
def order_stop(unit: Unit) -> None:
    _interrupt(unit)
    unit.order, unit.target = STOP, NOBODY


@rule
def order_move(unit: Unit, x: float, y: float) -> None:
    _interrupt(unit)
    unit.order, unit.target = MOVE, NOBODY
    unit.goal_x, unit.goal_y = x, y


@rule
def order_target(unit: Unit, target: int) -> None:
    """Attack `target`, or heal it if `unit` is a healer."""
    if unit.target != target:
        _interrupt(unit)
        unit.order, unit.target = HEAL if unit.heals else ATTACK, target


@rule
def _interrupt(unit: Unit) -> None:
    unit.windup = unit.busy_until = unit.detour = 0
    if unit.weapon.effect == DOUBLE:
        unit.follow_up = 0
