"""Which tasks get a question's next seeds: those that are noisy and cheap."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from emix.stats.curves import Floats

# No task falls below this share of a look's seeds. One that looks quiet may only have been lucky so far.
LEAST_SHARE = 0.5


def allocate(spreads: Floats, costs: Floats, held: Sequence[int], seeds: int, most: int) -> list[int]:
    """Share out what `seeds` on every task would cost, in proportion to spread / √cost (Neyman allocation).

    No task gets more than `most`, or fewer than it has `held` so far.
    """
    least, weights = np.maximum(held, np.ceil(LEAST_SHARE * seeds)), spreads / np.sqrt(costs)

    def excess(scale: float) -> float:
        return float((np.clip(scale * weights, least, most) - seeds) @ costs)

    if seeds >= most:
        return [most] * len(costs)
    scale = 0.0 if excess(0.0) >= 0 else brentq(excess, 0.0, most / weights.min())
    return [round(n) for n in np.clip(scale * weights, least, most).tolist()]
