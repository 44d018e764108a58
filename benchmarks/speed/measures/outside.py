"""The share of a QMIX run's CPU time that falls outside `Learner.update`, in the steady state.

That is acting, the simulator, storing, sampling and batching, evaluation and logs. Checkpoints are left out.
The map with the largest share is the one judged.
"""

import statistics

from benchmarks.speed.options import UPDATE_MAPS, Options
from benchmarks.speed.results import Result, Target, ratios
from benchmarks.speed.steady import mean_length, seconds_per_step, steady_run
from benchmarks.speed.timing import take_turns

TARGETS = {"paper": Target(high=15), "fast": Target(high=25)}


def measure(options: Options) -> Result:
    maps, result = options.maps or UPDATE_MAPS, Result()
    for protocol in options.protocols:
        shares = {task: percent_outside(protocol, task, options.repeats) for task in maps}
        for task, values in shares.items():
            result.detail(f"{protocol}, {task}, %", values)
        worst = max(shares.values(), key=statistics.median)
        label = f"% outside the learner under {protocol} (worst of {', '.join(maps)})"
        result.judge(label, TARGETS[protocol], worst)
    return result


def percent_outside(protocol: str, task: str, repeats: int) -> list[float]:
    with steady_run("qmix", task, protocol) as run:
        tallies = take_turns({"ours": run.run_turn}, repeats)["ours"]
    inside = [tally["learner"] / tally["episodes"] / mean_length(task) for tally in tallies]
    return [100 * (1 - share) for share in ratios(inside, seconds_per_step(tallies, task, run.settings))]
