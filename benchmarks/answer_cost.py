"""What an answer costs under `fast`, beside its version 1: python -m benchmarks.answer_cost FOLDER [SEED ...]

QMIX trains on the paper's 12 maps under both versions, in turns. The runs stay in FOLDER, so the command
resumes, and two of them with the same seeds share the work.
"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.speed.steady import load_kernels
from emix.errors import EmixError
from emix.paper.published import MAPS, SUCCESS
from emix.stats.curves import Curve, Floats, final_score
from emix.training.config import resolve_run
from emix.training.folder import RunFolder
from emix.training.run import train

SEEDS = [501, 502, 503, 504, 505]
VERSIONS = {"version 1": {"protocol_version": 1}, "today's": {}}
HALF_WIDTH, LEVEL = 2.0, 0.99


def seconds_to_answer(variances: Floats, seconds: Floats) -> float:
    """Return the CPU time for the interval on a mean lead, if both sides vary and cost as QMIX does.

    Every map gets as many seeds. A run's start and the rounding to whole seeds are left out.
    """
    variance_of_one_seed = 2 * variances.sum() / len(variances) ** 2
    seeds = variance_of_one_seed * (stats.norm.isf((1 - LEVEL) / 2) / HALF_WIDTH) ** 2
    return float(seeds * 2 * seconds.sum())


def ratio_interval(before: Floats, after: Floats, seeds: int) -> tuple[float, float]:
    """Return the factors that make a 90% interval of a ratio of summed variances, by Satterthwaite's rule."""
    freedoms = [(seeds - 1) * each.sum() ** 2 / (each**2).sum() for each in (before, after)]
    low, high = stats.f.ppf([0.05, 0.95], *freedoms)
    return float(low), float(high)


def train_all(root: Path, seeds: list[int]) -> None:
    load_kernels("qmix", "3m", "fast")
    runs = [
        (
            resolve_run("qmix", task, seed=seed, protocol="fast", overrides=overrides),
            _folder(root, name, task, seed),
        )
        for seed in seeds
        for task in MAPS
        for name, overrides in VERSIONS.items()
    ]
    for config, folder in runs:
        with suppress(EmixError):  # another process has it, or the second pass will say what is wrong
            train(config, folder)
    for config, folder in runs:
        train(config, folder, wait=True)


def read(root: Path, version: str, seeds: list[int]) -> tuple[Floats, Floats]:
    """Return the final wins in percent and the CPU seconds, each [map, seed]."""
    scores, seconds = np.empty((2, len(MAPS), len(seeds)))
    for at in np.ndindex(scores.shape):
        folder = _folder(root, version, MAPS[at[0]], seeds[at[1]])
        wins = [(step, value) for step, metric, value in folder.metrics() if metric == "test/win_rate"]
        scores[at] = 100 * final_score(Curve(*map(np.array, zip(*wins, strict=True))))
        seconds[at] = folder.finished()[1].cpu_seconds
    return scores, seconds


def _folder(root: Path, version: str, task: str, seed: int) -> RunFolder:
    return RunFolder(root / f"{task}-{seed}-{list(VERSIONS).index(version)}")


def main(root: Path, seeds: list[int]) -> None:
    if len(set(seeds)) < max(2, len(seeds)):
        sys.exit("Give at least two seeds, each once.")
    train_all(root, seeds)
    on_the_game = np.array([SUCCESS[task]["qmix"][0] for task in MAPS])
    variances, costs = [], []
    for version in VERSIONS:
        scores, seconds = read(root, version, seeds)
        shortfalls = np.maximum(0, on_the_game - scores.mean(1))
        variances.append(scores.var(1, ddof=1))
        costs.append(seconds_to_answer(variances[-1], seconds.mean(1)))
        print(f"\nQMIX in the simulator under fast, {version}, seeds {seeds}")
        for task, wins, times in zip(MAPS, scores, seconds, strict=True):
            print(
                f"  {task:17} wins {wins.mean():5.1f}  sd {wins.std(ddof=1):4.1f}  {times.mean():4.0f} CPU-s"
            )
        print(f"  Shortfall against the EMIX paper: {shortfalls.mean():.1f} points")
        print(f"  Standard deviation between seeds: {variances[-1].mean() ** 0.5:.1f} points")
        print(f"  One seed of all maps: {seconds.mean(1).sum():.0f} CPU-seconds")
        print(f"  An interval of ±{HALF_WIDTH:g} points at {LEVEL:.0%}: {costs[-1] / 3600:.2f} CPU-hours")
    ratio = costs[1] / costs[0]
    low, high = ratio * np.array(ratio_interval(variances[0], variances[1], len(seeds)))
    print(f"\nAn answer costs {ratio:.2f} of what it did (90% interval {low:.2f} to {high:.2f}).")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or SEEDS)
