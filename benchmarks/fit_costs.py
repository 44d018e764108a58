"""Fit the constants of emix/study/cost.py to finished runs: python benchmarks/fit_costs.py FOLDER..."""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from emix.runs.folder import RunFolder
from emix.study.cost import SECONDS_PER_UNIT, work


def main(roots: list[str]) -> None:
    runs = [RunFolder(path.parent).finished() for root in roots for path in Path(root).rglob("done.json")]
    if len(runs) < 2 * len(SECONDS_PER_UNIT):
        sys.exit(
            f"Found {len(runs)} finished runs. Give folders that hold at least {2 * len(SECONDS_PER_UNIT)}."
        )
    counts = [work(config, config.task.spec()) for config, _ in runs]
    units = np.array([[count[kind] for kind in SECONDS_PER_UNIT] for count in counts])
    # Divided by the measured time, so that it is the relative error that is least.
    units /= np.array([[done.cpu_seconds] for _, done in runs])
    scale = np.maximum(units.max(axis=0), 1e-30)
    fitted = nnls(units / scale, np.ones(len(runs)))[0] / scale

    for kind, seconds in zip(SECONDS_PER_UNIT, fitted, strict=True):
        print(f'    "{kind}": {seconds:.2g},')
    for name, constants in (("in use", list(SECONDS_PER_UNIT.values())), ("fitted", fitted)):
        least, low, median, high, most = np.percentile(units @ constants, [0, 5, 50, 95, 100])
        print(
            f"{name}: estimate / measured is {median:.2f} over {len(runs)} runs, "
            f"{low:.2f} to {high:.2f} for nine in ten, and {least:.2f} to {most:.2f} for all"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
