"""The medivac."""

from emix.envs.battle.engine.geometry import gap
from emix.envs.battle.records import IDLE, NOBODY, Battle, Unit, rule


@rule
def heal(battle: Battle, unit: Unit, patient: Unit) -> bool:
    """Spend one loop on `patient`. Return False, having done nothing, if the healer must first fly closer."""
    healer = unit.healer
    if gap(unit, patient) > healer.range:
        return False
    unit.stance = IDLE
    life = min(healer.life_per_loop, patient.max_life - patient.life, unit.energy / healer.energy_per_life)
    if life > 0 and patient.healable and patient.healed_at != battle.loop:  # one healer at a time
        patient.life = min(patient.max_life, patient.life + life)
        patient.healed_at = battle.loop
        unit.energy = max(0.0, unit.energy - life * healer.energy_per_life)
        unit.fired_at, unit.fired_on = battle.loop, patient.id
    return True


@rule
def choose_patient(battle: Battle, unit: Unit) -> int:
    """Keep to a patient until it is whole. Then take the worst hurt nearby, and of those the nearest."""
    if unit.target != NOBODY:
        patient = battle.units[unit.target]
        if patient.life < patient.max_life and unit.energy > unit.healer.energy_per_loop:
            return unit.target
    choice, worst = NOBODY, (1.0, 0.0)
    if unit.energy >= unit.healer.min_energy:
        for index in range(battle.n_allies, battle.n_units):
            other = battle.units[index]
            if other.healable and 0 < other.life < other.max_life and index != unit.id:
                need = (other.life / other.max_life, gap(unit, other))
                if need[1] <= unit.healer.scan_range and need < worst:
                    choice, worst = index, need
    return choice
