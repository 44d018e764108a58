"""Time one update under the `paper` protocol on one core: the compiled path against plain torch.

    python benchmarks/update.py [--algorithm qmix] [--tasks 3m 2s3z] [--repeats 5] [--json FILE]

Both paths learn from the same batches of random play in the simulator. They take turns, so that a change in
the machine's load falls on both.
"""

import argparse
import statistics
import time
from pathlib import Path

from emix.files import write_json
from emix.training.algorithms import load_algorithm
from emix.training.config import resolve_run
from emix.training.loop import Trainer
from emix.training.process import reproducible_arithmetic
from emix.training.trained import open_env

UPDATES_PER_REPEAT = 4


def ready_trainer(algorithm: str, task: str, compiled: bool) -> Trainer:
    overrides = {"compiled": compiled, "epsilon_start": 1.0, "epsilon_finish": 1.0}
    config = resolve_run(algorithm, task, seed=0, protocol="paper", overrides=overrides)
    learner = load_algorithm(algorithm)
    settings = learner.settings_class.model_validate(config.settings)
    trainer = Trainer(learner, settings, open_env(config.task, settings.parallel_episodes), config.seed)
    while len(trainer.replay) < settings.batch_size:
        trainer.play_and_learn()
    return trainer


def milliseconds_per_update(trainer: Trainer) -> float:
    start = time.process_time()
    for _ in range(UPDATES_PER_REPEAT):
        trainer.learn(epsilon=0.5)
    return 1000 * (time.process_time() - start) / UPDATES_PER_REPEAT


def measure(algorithm: str, task: str, repeats: int) -> dict[str, list[float]]:
    trainers = [ready_trainer(algorithm, task, compiled) for compiled in (True, False)]
    pairs = [[milliseconds_per_update(trainer) for trainer in trainers] for _ in range(repeats)]
    return {
        "compiled_ms": [compiled for compiled, _ in pairs],
        "plain_ms": [plain for _, plain in pairs],
        "times_faster": [plain / compiled for compiled, plain in pairs],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--algorithm", default="qmix")
    parser.add_argument("--tasks", nargs="+", default=["3m", "2s3z", "10m_vs_11m", "3s_vs_5z"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()

    results = {}
    with reproducible_arithmetic():
        for task in arguments.tasks:
            results[task] = measure(arguments.algorithm, task, arguments.repeats)
            cells = (
                f"{name} {statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"
                for name, values in results[task].items()
            )
            print(f"{task:12}", *cells, sep="  ")
    if arguments.json:
        write_json(
            arguments.json, {"algorithm": arguments.algorithm, "source": "simulator", "tasks": results}
        )


if __name__ == "__main__":
    main()
