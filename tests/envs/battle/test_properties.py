"""What holds in every battle, checked under random play on all maps."""

import numpy as np
import pytest

from emix.envs.battle import records
from emix.envs.battle.engine.game_loop import advance
from emix.envs.battle.interface.actions import give_orders
from emix.envs.tasks import find_task, map_names
from tests.envs.battle.helpers import random_actions, trace


@pytest.mark.parametrize("name", map_names())
def test_random_play_keeps_the_laws(name):
    env = find_task(name).open(6)
    generator = np.random.default_rng(1)
    env.reset(np.arange(6, dtype=np.uint64))
    units = env.battles["units"][:, : env.n_units]
    cells, loops = env.battles[0].cells, env.scenario.env_args.step_mul
    best_healing = units["healer"]["life_per_loop"].max() * units["healable"]
    for _ in range(env.spec.episode_limit):
        before = units.copy()
        env.step(random_actions(env, generator))

        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            x, y = (units[axis] + 0.7 * way * units["wall_radius"] for axis, way in (("x", dx), ("y", dy)))
            assert ((x > 2) & (x < 30) & (y > 2) & (y < 30) | (units["moves"] == records.AIR)).all()
            assert (cells[x.astype(int), y.astype(int)] <= units["moves"]).all()

        was_dead = before["life"] <= 0
        for field in ("x", "y", "life", "shield", "fired_at", "cooldown"):
            assert (units[field] == before[field])[was_dead].all()
        dead_agents = units["life"][:, : env.spec.n_agents] <= 0
        assert not env.obs[dead_agents].any()
        assert (env.available[..., 0] == dead_agents).all()
        assert (env.available[..., 1:].any(axis=-1) != dead_agents).all()

        was_healed = units["healed_at"] > before["healed_at"]
        allowed = loops * (units["life_per_loop"] + was_healed * best_healing)
        assert (units["life"] - before["life"] <= allowed + 1e-9).all()
        recharged = units["shield"] > before["shield"]
        assert (env.battles["loop"][:, None] - before["hurt_at"] >= 160)[recharged].all()
        assert (units["shield"] - before["shield"] <= 1 + 1e-9).all()
        assert ((units["life"] >= 0) & (units["life"] <= units["max_life"])).all()
        assert ((units["shield"] >= 0) & (units["shield"] <= units["max_shield"])).all()
        assert np.isfinite(env.obs).all() and np.isfinite(env.state).all()
        if not env.running.any():
            break
    assert not env.running.any()


@pytest.mark.parametrize("name", map_names())
def test_an_episode_does_not_depend_on_its_batch_or_on_earlier_episodes(name):
    task = find_task(name)
    crowded = task.open(3)
    trace(crowded, [1, 2, 3], watch=0)
    assert trace(crowded, [4, 5, 7], watch=2) == trace(task.open(1), [7], watch=0)


def test_seeds_give_different_episodes():
    env = find_task("3m").open(1)
    assert len({trace(env, [seed], watch=0, action_seed=0) for seed in range(8)}) == 8


@pytest.mark.parametrize(("name", "steps"), [("2s3z", 14), ("MMM", 10), ("2s_vs_1sc", 20), ("1c3s5z", 10)])
def test_the_compiled_engine_agrees_with_plain_python(name, steps):
    env = find_task(name).open(1)
    env.reset(np.array([3], np.uint64))
    plain = env.battles.copy()
    for _ in range(steps):
        in_range = env.available[..., 6:]
        actions = np.where(in_range.any(axis=-1), 6 + in_range.argmax(axis=-1), 2 if "sc" in name else 1)
        actions[env.available[..., 0]] = 0
        env.step(actions)
        give_orders(plain[0], actions[0])
        advance(plain[0], env.routes, 8)
    assert (env.units(0)["hurt_at"] > 0).any()
    for field in ("x", "y", "life", "shield", "cooldown", "energy", "target"):
        np.testing.assert_array_equal(plain["units"][field], env.battles["units"][field])
