from collections import Counter

import numpy as np
import pytest

from emix.envs.tasks import find_task

MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
STAY, CATCH = 4, 5


def started(episodes, **options):
    env = find_task("stag_hunt", options=options).open(episodes)
    env.reset(np.arange(episodes, dtype=np.uint64))
    return env


def beside(cell):
    return [(cell[0] + down, cell[1] + right) for down, right in MOVES]


def picture(frame, rows, columns):
    return [x for r in rows for c in columns for x in ((r, c) in frame.predators, (r, c) in frame.prey, 0)]


def test_default_sizes_are_the_sources():
    spec = find_task("stag_hunt").spec()
    assert (spec.n_agents, spec.n_actions, spec.obs_size, spec.state_size, spec.episode_limit) == (
        8,
        6,
        75,
        300,
        200,
    )


def test_observations_and_masks_follow_the_rules_as_written():
    env = started(1, grid_size=5, prey=6)
    rng = np.random.default_rng(0)
    while env.running[0]:
        env.step((rng.random(env.available.shape) * env.available).argmax(-1))
        frame = env.frame(0)
        assert env.state[0].tolist() == picture(frame, range(5), range(5))
        for agent, cell in enumerate(frame.predators):
            obs, mask = [0] * 75, [0, 0, 0, 0, 1, 0]
            if cell:
                obs = picture(frame, range(cell[0] - 2, cell[0] + 3), range(cell[1] - 2, cell[1] + 3))
                mask = [0 <= min(other) <= max(other) < 5 for other in beside(cell)]
                mask += [1, any(other in frame.prey for other in beside(cell))]
            assert env.obs[0, agent].tolist() == obs
            assert env.available[0, agent].tolist() == mask
    assert None in frame.predators


def test_two_catchers_leave_with_the_prey_and_one_is_punished():
    env = started(300, grid_size=3, predators=4, prey=1, step_limit=1, step_cost=0.5)
    before = [env.frame(slot) for slot in range(300)]
    env.step(np.tile([CATCH, CATCH, CATCH, STAY], (300, 1)))
    seen = set()
    for slot, frame in enumerate(before):
        catchers = [cell for cell in frame.predators[:3] if cell in beside(frame.prey[0])]
        caught = len(catchers) >= 2
        assert env.reward[slot] == [-0.5, -2.5, 9.5, 9.5][len(catchers)]
        assert env.frame(slot).predators == [None if caught and c in catchers else c for c in frame.predators]
        assert env.terminated[slot] == caught
        seen.add(len(catchers))
    assert seen == {0, 1, 2, 3}
    assert not env.running.any()


def test_the_penalty_is_per_prey_and_a_removed_catcher_no_longer_counts():
    env = started(50, grid_size=2, predators=2, prey=2)
    diagonal = np.array([(f := env.frame(s)).predators[0] not in beside(f.predators[1]) for s in range(50)])
    env.step(np.tile([CATCH, STAY], (50, 1)))
    assert env.reward.tolist() == np.where(diagonal, -4, -2).tolist()
    env.step(np.tile([CATCH, CATCH], (50, 1)))
    assert env.reward.tolist() == np.where(diagonal, 10, -4).tolist()
    assert env.terminated.tolist() == diagonal.tolist()


def test_prey_step_evenly_to_a_free_cell():
    env = started(4000, grid_size=20, predators=2, prey=1)
    before = [env.frame(slot) for slot in range(4000)]
    env.step(np.full((4000, 2), STAY))
    directions = Counter(beside(f.prey[0]).index(env.frame(slot).prey[0]) for slot, f in enumerate(before))
    assert [directions[direction] for direction in range(4)] == pytest.approx([1000] * 4, abs=110)


def test_no_predator_always_wins_a_contested_cell():
    env = started(4000, grid_size=3, predators=2, prey=1)
    before = [env.frame(slot) for slot in range(4000)]
    contests = [s for s, f in enumerate(before) if {*f.predators} <= {*beside((1, 1))} and f.prey != [(1, 1)]]
    actions = np.full((4000, 2), STAY)
    actions[contests] = [[beside(cell).index((1, 1)) for cell in before[slot].predators] for slot in contests]
    env.step(actions)
    winners = [env.frame(slot).predators.index((1, 1)) for slot in contests]
    assert np.mean(winners) == pytest.approx(0.5, abs=0.08)
