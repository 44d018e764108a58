"""`EnvSpec.entities`, against the units of battles in play."""

import numpy as np
import pytest

from emix.envs.tasks import find_task, map_names
from tests.envs.battle.helpers import random_actions

EXTRAS = dict.fromkeys(("obs_last_action", "obs_pathing_grid", "obs_timestep_number"), True)


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in map_names()), ("MMM2", EXTRAS), ("2s3z", EXTRAS)]
)
def test_each_block_describes_its_unit(name, options):
    env = find_task(name, options=options).open(1)
    entities, n_agents = env.spec.entities, env.spec.n_agents
    every = np.arange(env.spec.obs_size)
    parts = entities.obs_own, entities.obs_enemies.of(every).flat, entities.obs_allies.of(every).flat
    assert sorted(index for part in parts for index in part) == every.tolist()

    generator, has_seen_an_enemy = np.random.default_rng(0), False
    env.reset(np.array([1], np.uint64))
    while env.running[0]:
        env.step(random_actions(env, generator))
        units = env.units(0)
        health = units["life"] / units["max_life"]
        state = entities.state_allies.of(env.state[0]), entities.state_enemies.of(env.state[0])
        np.testing.assert_allclose(np.concatenate([side[:, 0] for side in state]), health, atol=1e-6)
        for agent in np.flatnonzero(health[:n_agents])[:2]:
            obs, others = env.obs[0, agent], np.delete(np.arange(len(units)), agent)
            allies, enemies = entities.obs_allies.of(obs), entities.obs_enemies.of(obs)
            dx, dy = (units[axis][others] - units[axis][agent] for axis in "xy")
            is_seen = (np.hypot(dx, dy) < 9) & (health[others] > 0)
            expected = np.stack([dx / 9, dy / 9, health[others]], axis=1) * is_seen[:, None]
            np.testing.assert_allclose(np.vstack([allies[:, 2:5], enemies[:, 2:5]]), expected, atol=1e-6)
            assert [*allies.any(axis=1), *enemies.any(axis=1)] == is_seen.tolist()
            assert obs[list(entities.obs_own)][entities.obs_enemies.start] == pytest.approx(health[agent])
            if not units[agent].heals:
                attacks = env.available[0, agent, entities.first_target_action :]
                assert attacks[: len(enemies)].tolist() == enemies[:, 0].tolist()
            has_seen_an_enemy |= enemies.any()
    assert has_seen_an_enemy or name == "2s_vs_1sc"


def test_the_game_has_the_same_layout_and_does_not_store_it():
    on_game = find_task("MMM2", "sc2", EXTRAS)
    assert on_game.spec() == find_task("MMM2", options=EXTRAS).spec()
    assert "entities" not in on_game.definition["spec"]


def test_what_has_no_units_has_no_layout():
    assert find_task("stag_hunt").spec().entities is None
    assert find_task("3m", options={"obs_instead_of_state": True}).spec().entities.state_allies is None
