"""Time training on a GPU against one core of the same machine.

    python -m benchmarks.gpu [TASK ...]

The two take turns, on random play with updates under way and no evaluation. The clock is the wall's, since a
core's time leaves out the GPU's. So leave the machine otherwise idle.
"""

import statistics
import sys
import time

import torch

from benchmarks.speed.steady import RANDOM_PLAY, learning_trainer
from emix.errors import EmixError
from emix.training.loop import Trainer
from emix.training.process import reproducible_arithmetic, require_device

TASKS = ("3m", "10m_vs_11m", "27m_vs_30m")
CASES = (
    *(("fast", algorithm, "rnn") for algorithm in ("qmix", "coma", "mappo")),
    *(("paper", algorithm, "rnn") for algorithm in ("qmix", "emix")),
    ("paper", "qmix", "entity"),
)
REPEATS = 3
TURN_SECONDS = 0.5


def milliseconds_a_step(trainer: Trainer) -> float:
    first_step, start = trainer.history.step, time.perf_counter()
    with reproducible_arithmetic(trainer.settings.device):
        while time.perf_counter() - start < TURN_SECONDS:
            trainer.play_and_learn()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start) / (trainer.history.step - first_step)


def compare(algorithm: str, task: str, protocol: str, agent: str) -> str:
    with reproducible_arithmetic():
        sides = [
            learning_trainer(algorithm, task, protocol, device=device, agent=agent, **RANDOM_PLAY)
            for device in ("cpu", "cuda")
        ]
    turns = [[milliseconds_a_step(side) for side in sides] for _ in range(REPEATS)]
    on_cpu, on_gpu = map(statistics.median, zip(*turns, strict=True))
    least, *_, most = speedups = sorted(cpu / gpu for cpu, gpu in turns)
    return (
        f"{on_cpu:.3f} ms a step on the CPU and {on_gpu:.3f} on the GPU, "
        f"at {statistics.median(speedups):.2f} times the speed ({least:.2f} to {most:.2f})"
    )


def main(*tasks: str) -> None:
    require_device("cuda")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for task in tasks or TASKS:
        for protocol, algorithm, agent in CASES:
            times = compare(algorithm, task, protocol, agent)
            print(f"{task}, {protocol}, {algorithm}, {agent} agent: {times}", flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except EmixError as error:
        sys.exit(f"Error: {error}")
