"""Steps per CPU second of our simulator and of SMAX (HeuristicEnemySMAX), with 16 environments.

Both make observations, state and available actions at every step, and choose among those actions with random
numbers drawn beforehand. SMAX runs in one compiled scan and restarts episodes by itself. We are called from
Python, and only steps of running episodes count. The two simulate different rules.
"""

import time
from itertools import cycle

import numpy as np

from benchmarks.speed.options import Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.jaxmarl import jax_script
from benchmarks.speed.results import Result, Target, ratios
from benchmarks.speed.timing import Side, Tally, Turn, take_turns
from emix.envs.smacv2.names import RACES
from emix.envs.tasks import find_task

# SMAX has no races. Its one scenario of this size draws from six types.
SMAX_NAMES = {f"{race}_5_vs_5": "smacv2_5_units" for race in RACES}
MAPS = ("3m", "2s3z", "10m_vs_11m", *SMAX_NAMES)
TARGET = Target(low=2)
ENVIRONMENTS = 16
SECONDS_PER_TURN = 0.25


def measure(options: Options) -> Result:
    result = Result()
    for task in options.maps or MAPS:
        start = time.process_time()
        ours = random_play(task)
        result.detail(f"{task}, ours, compiling or loading, s", [time.process_time() - start])
        try:
            tallies = against_smax(task, ours, options, result)
        except PeerError as error:
            result.note(str(error))
            tallies = take_turns({"ours": ours}, options.repeats)

        speeds = {name: [each["steps"] / each["seconds"] for each in own] for name, own in tallies.items()}
        for name, values in speeds.items():
            result.detail(f"{task}, {name}, steps a second", values)
        label = f"Simulator on {task}, times SMAX's speed"
        if "SMAX" in speeds:
            result.judge(label, TARGET, ratios(speeds["ours"], speeds["SMAX"]))
        else:
            result.row(label, TARGET, "-", "no peer")
    return result


def against_smax(task: str, ours: Side, options: Options, result: Result) -> dict[str, list[Tally]]:
    with jax_script(
        options.jaxmarl_python, "smax_script.py", SMAX_NAMES.get(task, task), ENVIRONMENTS
    ) as script:
        ready = script.receive()
        result.peers |= ready["versions"]
        result.detail(f"{task}, SMAX, compiling, s", [ready["compile_seconds"]])

        def smax(turn: Turn) -> Tally:
            script.send(SECONDS_PER_TURN)
            return script.receive()

        return take_turns({"ours": ours, "SMAX": smax}, options.repeats)


def random_play(task: str) -> Side:
    env, rng = find_task(task).open(ENVIRONMENTS), np.random.default_rng(0)
    draws = cycle(1 - rng.random((128, *env.available.shape), np.float32))

    def play() -> int:
        env.reset(rng.integers(2**64, size=ENVIRONMENTS, dtype=np.uint64))
        steps = 0
        while running := int(np.count_nonzero(env.running)):
            steps += running
            env.step((next(draws) * env.available).argmax(-1))
        return steps

    def side(turn: Turn) -> Tally:
        steps, start = 0, time.process_time()
        while time.process_time() - start < SECONDS_PER_TURN:
            steps += play()
        return {"steps": steps, "seconds": time.process_time() - start}

    play()
    return side
