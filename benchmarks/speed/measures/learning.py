"""The CPU time until QMIX first wins 80% of a test, under `fast` and under `paper`: the median of five seeds.

Both are tested every 10,000 steps, on the clock. Start-up, logs and checkpoints are left out. A run that
reaches the step cap counts as "more than" its time. The protocols take turns run by run.
"""

from benchmarks.speed.curves import ensure_run, judge_sooner, our_runs
from benchmarks.speed.options import SEEDS, Options
from benchmarks.speed.results import Result, Target

MAPS = ("3m", "2s3z")
TARGET = Target(low=8)


def measure(options: Options) -> Result:
    for task in options.maps or MAPS:
        for seed in options.seeds:
            for protocol in options.protocols:
                ensure_run(options, protocol, task, seed)

    result = Result()
    for task in dict.fromkeys([*MAPS, *options.maps]):
        fast, paper = (our_runs(options, result, protocol, task) for protocol in ("fast", "paper"))
        seeds = min(len(fast), len(paper))
        unjudged = f"{seeds} of {len(SEEDS)} seeds" if seeds < len(SEEDS) else ""
        label = f"80% wins on {task}, fast, times sooner than paper"
        judge_sooner(result, label, TARGET, fast, paper, unjudged)
    return result
