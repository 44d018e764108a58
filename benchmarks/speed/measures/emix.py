"""The CPU time per training step of EMIX over that of QMIX, evaluation included.

Both train in the steady state on the same random play, through whole intervals between target refreshes.
"""

from benchmarks.speed.options import UPDATE_MAPS, Options
from benchmarks.speed.results import Result, Target, geometric_means, ratios
from benchmarks.speed.steady import seconds_per_step, steady_run
from benchmarks.speed.timing import take_turns

TARGET = Target(high=1.5)


def measure(options: Options) -> Result:
    maps, result = options.maps or UPDATE_MAPS, Result()
    for protocol in options.protocols:
        costs = [compare(protocol, task, options.repeats, result) for task in maps]
        label = f"EMIX run under {protocol}, times QMIX's cost ({', '.join(maps)})"
        result.judge(label, TARGET, geometric_means(costs))
    return result


def compare(protocol: str, task: str, repeats: int, result: Result) -> list[float]:
    with steady_run("qmix", task, protocol) as qmix, steady_run("emix", task, protocol) as emix:
        runs = {"QMIX": qmix, "EMIX": emix}
        tallies = take_turns({name: run.run_turn for name, run in runs.items()}, repeats)
    seconds = {name: seconds_per_step(tallies[name], task, run.settings) for name, run in runs.items()}
    for name, values in seconds.items():
        result.detail(f"{protocol}, {task}, {name}, µs a step", values, 1e6)
    cost = ratios(seconds["EMIX"], seconds["QMIX"])
    result.detail(f"{protocol}, {task}, times the cost", cost)
    return cost
