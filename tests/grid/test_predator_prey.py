import numpy as np
import pytest

from emix.envs.tasks import find_task
from emix.errors import EmixError

MOVES = [(1, 0), (0, -1), (-1, 0), (0, 1), (0, 0)]
EPISODES = 400

# Measured on ma-gym, 400 episodes each: grid, prey, (mean, standard error) of return, captures, length.
RANDOM = [
    (7, 3, (-12.82, 0.40), (0.86, 0.04), (99.7, 0.1)),
    (7, 10, (-37.15, 0.76), (3.06, 0.08), None),
]
RANDOM_WITHOUT_ERROR = [(7, 20, -78.3), (10, 3, -9.5), (10, 10, -27.1), (10, 20, -55.5)]
CHASE = [
    (7, 3, (3.70, 0.77), (2.90, 0.02), (26.0, 1.3)),
    (7, 10, (24.02, 0.83), (9.80, 0.04), (51.6, 1.2)),
    (7, 20, (46.25, 1.47), (19.13, 0.12), (77.3, 1.0)),
    (10, 3, (0.35, 0.79), (2.86, 0.02), (36.6, 1.4)),
    (10, 10, (18.52, 0.77), (9.56, 0.05), (71.1, 1.1)),
    (10, 20, (46.55, 0.98), (18.19, 0.12), (92.9, 0.6)),
]


def started(prey, episodes, **options):
    env = find_task(f"predator_prey_{prey}", options=options).open(episodes)
    env.reset(np.arange(episodes, dtype=np.uint64))
    return env


def distance(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def chase(frame):
    prey = [cell for cell in frame.prey if cell]
    target = min(prey, key=lambda cell: sum(distance(cell, predator) for predator in frame.predators))
    taken = {*prey, *frame.predators}

    def action(here):
        cells = {action: (here[0] + down, here[1] + right) for action, (down, right) in enumerate(MOVES)}
        free = [
            a for a, cell in cells.items() if cell not in taken and 0 <= min(cell) <= max(cell) < frame.size
        ]
        return (
            4
            if distance(here, target) == 1
            else min(free, key=lambda a: distance(cells[a], target), default=4)
        )

    return [action(here) for here in frame.predators]


def play(grid, prey, policy):
    env = started(prey, EPISODES, grid_size=grid)
    rng = np.random.default_rng(0)
    returns, lengths = np.zeros(EPISODES), np.zeros(EPISODES)
    while env.running.any():
        playing = env.running.copy()
        actions = rng.integers(5, size=(EPISODES, 3))
        if policy == "chase":
            actions[playing] = [chase(env.frame(slot)) for slot in np.flatnonzero(playing)]
        env.step(actions)
        returns += env.reward * playing
        lengths += playing
    return returns, np.array([env.frame(slot).prey.count(None) for slot in range(EPISODES)]), lengths


@pytest.mark.parametrize(
    ("policy", "row"), [*(("random", r) for r in RANDOM), *(("chase", r) for r in CHASE)]
)
def test_play_agrees_with_ma_gym(policy, row):
    grid, prey, *figures = row
    for ours, theirs in zip(play(grid, prey, policy), figures, strict=True):
        if theirs:
            assert abs(ours.mean() - theirs[0]) < 4 * np.hypot(theirs[1], ours.std(ddof=1) / EPISODES**0.5)


@pytest.mark.parametrize(("grid", "prey", "expected"), RANDOM_WITHOUT_ERROR)
def test_random_return_is_near_ma_gyms(grid, prey, expected):
    assert play(grid, prey, "random")[0].mean() == pytest.approx(expected, rel=0.15)


def test_start_is_off_the_last_row_and_column_and_apart():
    env = started(21, 50)
    for frame in map(env.frame, range(50)):
        assert len({*frame.predators, *frame.prey}) == 24
        assert max(map(max, frame.predators + frame.prey)) <= 5
        assert min(distance(a, b) for a in frame.predators for b in frame.prey) >= 2


def test_step_follows_the_rules_as_written():
    env = started(10, 1, capture_reward=7, lone_penalty=0.25, step_cost=0.125, step_limit=300)
    rng = np.random.default_rng(0)
    step = 0
    while env.running[0]:
        _, predators, prey = env.frame(0)
        actions = rng.integers(5, size=(1, 3))
        for agent, action in enumerate(actions[0]):
            cell = (predators[agent][0] + MOVES[action][0], predators[agent][1] + MOVES[action][1])
            if 0 <= min(cell) <= max(cell) < 7 and cell not in predators + prey:
                predators[agent] = cell
        hunters = [sum(distance(cell, other) == 1 for other in predators) for cell in prey if cell]
        env.step(actions)
        step += 1
        after = env.frame(0)
        assert after.predators == predators
        assert env.reward[0] == 7 * sum(count >= 2 for count in hunters) - 0.25 * hunters.count(1) - 0.125

        def prey_at(rows, columns, prey=after.prey):
            return [(row, column) in prey for row in rows for column in columns]

        obs = [
            [r / 6, c / 6, *prey_at(range(r - 2, r + 3), range(c - 2, c + 3)), step / 300]
            for r, c in predators
        ]
        assert np.allclose(env.obs[0], obs)
        assert np.allclose(env.state[0], [*np.ravel(predators) / 6, *prey_at(range(7), range(7)), step / 300])
    assert None in env.frame(0).prey


def test_only_the_last_capture_terminates():
    env = started("easy", 100, step_limit=15)
    for _ in range(15):
        env.step(np.array([chase(env.frame(s)) if env.running[s] else [4] * 3 for s in range(100)]))
    assert not env.running.any()
    assert env.terminated.tolist() == [not any(env.frame(slot).prey) for slot in range(100)]
    assert 0 < env.terminated.sum() < 100


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("predator_prey_22", {}, "overfill .* at least 8"),
        ("predator_prey_999999999", {}, "overfill"),
        ("predator_prey_0", {}, "prey: should be greater"),
        ("predator_prey_easy", {"lone_penalty": -1}, "lone_penalty"),
        ("predator_prey_easy", {"gridsize": 9}, "Did you mean 'grid_size'"),
        ("stag_hunt", {"predators": 3, "prey": 98}, "overfill"),
    ],
)
def test_bad_rules_are_refused(task, options, message):
    with pytest.raises(EmixError, match=message):
        find_task(task, options=options)


@pytest.mark.parametrize("name", ["predator_prey_10", "stag_hunt"])
def test_an_episode_depends_on_its_seed_alone(name):
    fresh, used = find_task(name).open(1), find_task(name).open(3)
    actions = np.random.default_rng(0).integers(5, size=(30, 3, fresh.spec.n_agents))
    used.reset(np.array([1, 2, 3], np.uint64))
    used.step(actions[0])
    used.reset(np.array([8, 9], np.uint64))
    fresh.reset(np.array([9], np.uint64))
    idle = used.frame(2)
    for joint in actions:
        used.step(joint)
        fresh.step(joint[1:2])
        assert (used.frame(1), used.reward[1]) == (fresh.frame(0), fresh.reward[0])
        assert np.array_equal(used.obs[1], fresh.obs[0])
    assert used.frame(0) != used.frame(1)
    assert used.frame(2) == idle
    with pytest.raises(ValueError, match="out of range"):
        used.step(actions[0] + 6)


@pytest.mark.parametrize("prey", [3, 20])
def test_a_total_reward_is_shared_among_the_prey(prey):
    env, total = started(prey, 20, total_reward=15, lone_penalty=0, step_cost=0), np.zeros(20)
    while (playing := env.running.copy()).any():
        env.step(np.array([chase(env.frame(slot)) if playing[slot] else [4] * 3 for slot in range(20)]))
        total += playing * env.reward
    caught = np.array([env.frame(slot).prey.count(None) for slot in range(20)])
    assert caught.max() == prey
    np.testing.assert_allclose(total, 15 * caught / prey)
    assert env.version != started(prey, 1).version


def test_the_two_kinds_of_reward_are_not_given_together():
    with pytest.raises(EmixError, match="Keep one"):
        started(3, 1, total_reward=15, capture_reward=5)
