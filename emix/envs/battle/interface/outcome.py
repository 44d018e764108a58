"""The reward of a step, and how an episode ends."""

from emix.envs.battle.records import Battle, Unit, rule

GOING_ON, WIN, LOSS, DRAW, TIMEOUT = range(5)


@rule
def note_health(battle: Battle) -> None:
    """Remember what `score_step` will compare with."""
    for index in range(battle.n_units):
        battle.units[index].health_before = _health(battle.units[index])


@rule
def score_step(battle: Battle) -> tuple[float, int]:
    """Count the step that was just played, and return its reward and the ending."""
    battle.steps += 1
    args, ending = battle.args, _ending(battle)
    if args.reward_sparse:
        reward = 1.0 if ending == WIN else -1.0 if ending == LOSS else 0.0
    else:
        reward = _losses(battle, battle.n_allies, battle.n_units)
        if args.reward_only_positive:
            # In SMAC a step in which the enemy regenerates pays too. SMACv2 mends that.
            reward = abs(reward) if battle.layout.pays_for_recovery else max(reward, 0.0)
        else:
            reward -= args.reward_negative_scale * _losses(battle, 0, battle.n_allies)
        reward += args.reward_win if ending == WIN else args.reward_defeat if ending == LOSS else 0.0
    if args.reward_scale:
        reward *= args.reward_scale_rate / battle.layout.max_reward
    return reward, ending


@rule
def _health(unit: Unit) -> float:
    return unit.life + unit.shield if unit.life > 0 else 0.0


@rule
def _losses(battle: Battle, first: int, end: int) -> float:
    total = 0.0
    for index in range(first, end):
        unit = battle.units[index]
        if unit.health_before > 0:
            total += unit.health_before - _health(unit)
            if unit.life <= 0:
                total += battle.args.reward_death_value
    return total


@rule
def _ending(battle: Battle) -> int:
    allies, armed_allies = _survivors(battle, 0, battle.n_allies)
    enemies, armed_enemies = _survivors(battle, battle.n_allies, battle.n_units)
    if armed_allies == 0 and (enemies > 0 or battle.layout.has_healers):
        return LOSS
    if armed_enemies == 0:
        return WIN if allies > 0 else DRAW
    return TIMEOUT if battle.steps >= battle.layout.episode_limit else GOING_ON


@rule
def _survivors(battle: Battle, first: int, end: int) -> tuple[int, int]:
    alive = armed = 0
    for index in range(first, end):
        if battle.units[index].life > 0:
            alive += 1
            armed += not battle.units[index].heals
    return alive, armed
