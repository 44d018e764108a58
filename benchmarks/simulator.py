"""Steps a second of the battle simulator on one core, observations included: python benchmarks/simulator.py

Random play is recorded first and then replayed, so that the time is that of `reset` and `step` alone, called
from Python as training calls them. Times are CPU times.
"""

import argparse
import time

import numpy as np

from emix.envs.tasks import find_task


def steps_per_second(name: str, capacity: int, seconds: float) -> float:
    env = find_task(name).open(capacity)
    generator = np.random.default_rng(0)
    batches, steps = [], 0
    for seeds in np.arange(64 * capacity, dtype=np.uint64).reshape(-1, capacity)[: max(8, 64 // capacity)]:
        env.reset(seeds)
        batches.append((seeds, recorded := []))
        while env.running.any():
            steps += int(env.running.sum())
            recorded.append((generator.random(env.available.shape) * env.available).argmax(-1))
            env.step(recorded[-1])

    rounds, start = 0, time.process_time()
    while time.process_time() - start < seconds:
        for seeds, recorded in batches:
            env.reset(seeds)
            for actions in recorded:
                env.step(actions)
        rounds += 1
    return rounds * steps / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", default=["3m", "2s3z", "10m_vs_11m", "MMM2", "2c_vs_64zg"])
    parser.add_argument("--seconds", type=float, default=1.0, help="CPU time for each figure")
    arguments = parser.parse_args()
    print(f"{'steps a second':<18}{'1 episode':>12}{'8 episodes':>12}")
    for name in arguments.maps:
        speeds = [steps_per_second(name, capacity, arguments.seconds) for capacity in (1, 8)]
        print(f"{name:<18}" + "".join(f"{speed:>12,.0f}" for speed in speeds))


if __name__ == "__main__":
    main()
