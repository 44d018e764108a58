import numpy as np
import pytest

from emix.reporting import plots
from emix.results.names import RETURN
from emix.stats.estimates import mean_interval


@pytest.mark.parametrize("wins", [(100, 100), (99.5, 100), (0, 0), (0, 1), (40, 41), (0, 100)])
def test_an_axis_of_win_rates_shows_every_seed_and_labels_only_possible_rates(wins):
    seeds = np.array(wins, float)
    dot = plots.Dot("QMIX", 0, mean_interval(seeds).within(0, 100), seeds)
    (axes,) = plots.dots("3m", [dot], "Wins (%)", "", limits=(0, 100)).axes
    (low, high), ticks = axes.get_xlim(), axes.get_xticks()
    assert low < min(wins) and max(wins) < high
    assert len(ticks) >= 2 and min(ticks) >= 0 and max(ticks) <= 100


def test_an_axis_of_returns_is_not_held_to_the_range_of_a_rate():
    seeds = np.array([-30.0, 250.0])
    dot = plots.Dot("QMIX", 0, mean_interval(seeds), seeds)
    (axes,) = plots.dots("stag_hunt", [dot], "Return", "", limits=RETURN.bounds).axes
    low, high = axes.get_xlim()
    assert low < dot.estimate.low and dot.estimate.high < high
