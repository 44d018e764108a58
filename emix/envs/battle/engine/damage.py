"""What a hit does, and what comes back with time."""

from emix.envs.battle.engine.geometry import distance
from emix.envs.battle.engine.targeting import raise_alarm
from emix.envs.battle.records import Battle, Unit, rule


@rule
def hit(battle: Battle, attacker: Unit, victim: Unit) -> None:
    """Shields absorb first, without armour. Armour comes off what is left."""
    damage = float(battle.damage[attacker.roster_id, victim.roster_id])
    if victim.life <= 0 or damage < 0:
        return
    absorbed = min(damage, victim.shield)
    victim.shield -= absorbed
    if damage > absorbed:
        least = battle.rules.minimum_damage if absorbed == 0 else 0.0
        victim.life = max(0.0, victim.life - max(damage - absorbed - victim.armour, least))
    victim.hurt_at = battle.loop
    if victim.is_enemy:
        raise_alarm(battle, victim, attacker)


@rule
def explode_the_dead(battle: Battle) -> None:
    """Set off every baneling that has died, and those that die of it."""
    place = 0
    while place < battle.n_living:
        unit = battle.units[battle.living[place]]
        place += 1
        if unit.primed and unit.life <= 0:
            unit.primed = False
            for index in range(battle.n_units):
                other = battle.units[index]
                caught = distance(unit, other) - other.radius <= unit.weapon.splash_radius
                if caught and other.is_enemy != unit.is_enemy:
                    hit(battle, unit, other)
            place = 0


@rule
def recover(battle: Battle, unit: Unit) -> None:
    # A cooldown runs on below zero through the windup, so that the next is counted from the attack's start.
    unit.cooldown = unit.cooldown - 1 if unit.cooldown > 0 or unit.windup > 0 else 0.0
    unit.life = min(unit.max_life, unit.life + unit.life_per_loop)
    if battle.loop - unit.hurt_at >= battle.rules.shield_delay:
        unit.shield = min(unit.max_shield, unit.shield + battle.rules.shield_per_loop)
    if unit.heals:
        unit.energy = min(unit.healer.max_energy, unit.energy + unit.healer.energy_per_loop)
