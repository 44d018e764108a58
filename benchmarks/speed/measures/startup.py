"""The wall time of three commands, from starting Python, with kernels and bytecode cached.

The training job is `emix train qmix 3m`, up to the end of its first rollout, which follows its first test.
"""

from pathlib import Path

from benchmarks.speed.commands import time_python
from benchmarks.speed.options import Options
from benchmarks.speed.results import Result, Target

FIRST_STEP = str(Path(__file__).resolve().parents[1] / "first_step.py")
COMMANDS = {
    "emix --help": (Target(high=0.3), ("-m", "emix", "--help")),
    "First training step": (Target(high=3), (FIRST_STEP, "train", "qmix", "3m")),
    "emix plan paper": (Target(high=10), ("-m", "emix", "plan", "paper")),
}


def measure(options: Options) -> Result:
    result = Result()
    for label, (target, arguments) in COMMANDS.items():
        time_python(*arguments)  # fills the caches
        times = [time_python(*arguments) for _ in range(options.repeats)]
        result.judge(f"{label}, wall seconds", target, [each["wall"] for each in times])
        result.detail(f"{label}, CPU seconds", [each["cpu"] for each in times])
    return result
