"""Whether a run's surprise network lived: one that dies turns EMIX into QMIX without a sign in the scores."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np

from emix.results.run import Run
from emix.stats.curves import Curve, cut, final_score

VALUE = "surprise/value"
ENERGY = "surprise/energy"
ENERGY_ABS = "surprise/energy_abs"
MET = "test/surprise"  # the error of a next-state predictor on test episodes, which every algorithm logs
ALIVE = "surprise/alive"

DEAD_VALUE = 1e-3
DEAD_SHARE_ALIVE = 0.01
RUNAWAY_VALUE = 100.0
RUNAWAY_ENERGY = 10.0
DRIFT_FACTOR = 1.5

Health = Literal["dead", "runaway", "drifting", "steady"]
FAILED = ("dead", "runaway")
RULE = (
    f"Dead: mean V ends below {DEAD_VALUE:g}, or fewer than {DEAD_SHARE_ALIVE:.0%} of values end above 1e-6. "
    f"Runaway: mean V passes {RUNAWAY_VALUE:g}, or mean |E| passes {RUNAWAY_ENERGY:g}, at any time. "
    f"Drifting: mean V changes by more than a factor of {DRIFT_FACTOR:g} in the second half of the run."
)


def health_of(run: Run) -> Health:
    value, energy, alive = run.curves[VALUE], run.curves.get(ENERGY_ABS), run.curves.get(ALIVE)
    if np.abs(value.values).max() > RUNAWAY_VALUE or (energy and energy.values.max() > RUNAWAY_ENERGY):
        return "runaway"
    end = final_score(value)
    if end < DEAD_VALUE or (alive and final_score(alive) < DEAD_SHARE_ALIVE):
        return "dead"
    middle = final_score(cut(value, max(value.steps[0], value.steps[-1] // 2)))
    return "steady" if middle / DRIFT_FACTOR <= end <= middle * DRIFT_FACTOR else "drifting"


def trains_a_network(run: Run) -> bool:
    return VALUE in run.curves


def states_of(runs: Iterable[Run]) -> Counter[Health]:
    return Counter(map(health_of, filter(trains_a_network, runs)))


def agent_curves(run: Run) -> dict[int, Curve]:
    """Return each agent's surprise value, by the agent's index."""
    matches = (re.fullmatch(r"surprise/value_agent_([0-9]{1,6})", metric) for metric in run.curves)
    return dict(sorted({int(match[1]): run.curves[match[0]] for match in matches if match}.items()))


def agent_spread(run: Run) -> float:
    """Return the range of the agents' final surprise values, as a share of their mean."""
    ends = np.array([final_score(curve) for curve in agent_curves(run).values()])
    return float(np.ptp(ends) / max(ends.mean(), DEAD_VALUE))
