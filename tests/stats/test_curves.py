import numpy as np
import pytest

from emix.stats.curves import Curve, align, area_score, cut, final_score, peak_scores


def curve(steps, values):
    return Curve(np.array(steps), np.array(values, dtype=float))


def test_final_score_is_the_mean_of_the_last_tenth():
    assert final_score(curve([0, 89, 90, 95, 100], [99, 99, 1, 2, 6])) == 3


def test_final_score_takes_at_least_the_last_evaluation():
    assert final_score(curve([0, 50, 100], [9, 9, 1])) == 1
    assert final_score(curve([0], [4])) == 4


def test_equal_wins_in_another_order_still_tie():
    steps = [90, 95, 100]
    assert np.mean([0.1, 0.2, 0.3]) != np.mean([0.3, 0.2, 0.1])
    assert final_score(curve(steps, [0.1, 0.2, 0.3])) == final_score(curve(steps, [0.3, 0.2, 0.1]))


def test_area_weighs_evaluations_by_time():
    assert area_score(curve([0, 10, 100], [0, 1, 1])) == 0.95


def test_cut_interpolates_and_never_extrapolates():
    shortened = cut(curve([10, 20, 40], [1, 2, 6]), 30)
    assert shortened.steps.tolist() == [10, 20, 30] and shortened.values.tolist() == [1, 2, 4]
    for outside in (9, 41):
        with pytest.raises(ValueError, match="outside"):
            cut(curve([10, 20, 40], [1, 2, 6]), outside)


def test_align_keeps_to_the_steps_that_all_curves_span():
    steps, values = align([curve([0, 10, 20], [0, 1, 2]), curve([5, 25], [0, 20])])
    assert steps.tolist() == [10, 20] and values.tolist() == [[1, 2], [5, 15]]


def test_peak_is_that_of_the_mean_and_not_of_each_seed():
    assert peak_scores([curve([0, 1, 2], [9, 6, 0]), curve([0, 1, 2], [0, 5, 9])]).tolist() == [6, 5]
