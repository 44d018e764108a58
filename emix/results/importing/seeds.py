"""Give a seed to each run whose files name none, and never splice two runs into one."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import EmixError
from emix.results.columns import VERSIONED_RUN
from emix.results.importing.numbers import MAX_WHOLE
from emix.results.importing.run_names import named_seed, run_and_metric, seeds_of
from emix.results.rows import Rows

NO_SEED = MAX_WHOLE  # stands in until all files have been read


def assign_seeds(files: Mapping[Path, Sequence[Rows]], seed_is_given: bool, notes: list[str]) -> None:
    lacking = [
        path for path, pieces in files.items() if any(NO_SEED in rows.columns["seed"][:1] for rows in pieces)
    ]
    runs = {path: run_and_metric(path)[0] for path in lacking}
    names = sorted(set(runs.values()))
    if len(names) == 1 and named_seed(names[0]) is None:
        raise EmixError(
            f"{lacking[0]} names no seed. Add a column seed, or give it with `emix import --seed`."
        )
    seeds = dict(zip(names, seeds_of(names), strict=True))
    notes += [f"{name} is taken for seed {seed}." for name, seed in seeds.items() if named_seed(name) is None]
    for path, name in runs.items():
        for rows in files[path]:
            rows.columns["seed"][:] = seeds[name]
    checked = list(files) if seed_is_given and len(files) > 1 else lacking
    _refuse_splices({path: files[path] for path in checked}, check_order=not seed_is_given)


def _refuse_splices(files: Mapping[Path, Sequence[Rows]], check_order: bool) -> None:
    """One run may go on from file to file, or be repeated in another. Curves that interleave are two runs."""
    curves: dict[object, list[tuple[Path, np.ndarray]]] = {}
    key = [*VERSIONED_RUN, "metric"]
    for path, pieces in files.items():
        frames = [pd.DataFrame({name: rows.columns[name] for name in (*key, "step")}) for rows in pieces]
        for curve, found in pd.concat(frames).groupby(key, observed=True)["step"] if frames else ():
            if check_order and not (found.is_monotonic_increasing or found.is_monotonic_decreasing):
                raise EmixError(
                    f"The steps in {path} start again, as if it held several runs. Add a column seed."
                )
            curves.setdefault(curve, []).append((path, found.to_numpy()))
    for (first, ours), (second, theirs) in (
        pair for same in curves.values() for pair in combinations(same, 2)
    ):
        overlap = max(ours.min(), theirs.min()) < min(ours.max(), theirs.max())
        if overlap and not (np.isin(ours, theirs).all() or np.isin(theirs, ours).all()):
            raise EmixError(
                f"{first} and {second} would be one run, but their steps interleave. "
                "Leave out --seed, or import each algorithm and task on its own."
            )
