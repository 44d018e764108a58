import numpy as np
import pytest

from emix.paper.beta_grid import grids, held_out_choice, judge_grid, pooled_by_decade
from emix.paper.pages import beta as page
from tests.paper.claims import CLAIMS, judge
from tests.results.made_up import STEPS, flat, groups_of, run_rows

BETAS = [0.001, *(number / 100 for number in range(2, 101))]


def whole_grid(gain_a_decade, seeds=range(1000, 101_000, 1000)):
    rng = np.random.default_rng(0)

    def run(beta, seed):
        wins = 0.5 + gain_a_decade * np.log10(beta / 0.01) + rng.normal(0, 0.02)
        curves = {"test/win_rate": wins, "gradient/surprise_term": beta / 10, "gradient/between_batches": 0.6}
        return run_rows("3m", "emix" if beta == 0.01 else f"emix beta={beta}", seed, curves)

    return groups_of(*map(run, BETAS, seeds), *(run(0.01, seed) for seed in range(60)))


def test_values_are_joined_by_decade_only_if_they_share_no_seed():
    pooled = pooled_by_decade(grids(whole_grid(0))["3m"])
    sizes = {ends: len(group.runs) for ends, group in pooled.items()}
    assert sizes == {(0.001, 0.001): 1, (0.01, 0.01): 60, (0.02, 0.1): 9, (0.11, 1): 90}
    assert len(pooled_by_decade(grids(whole_grid(0, [1] * 100))["3m"])) == 101


@pytest.mark.parametrize(
    ("gain", "verdict", "words"),
    [
        (0.2, "contradicted", "rise with"),
        (0, "inconclusive", "no trend"),
        (-0.2, "inconclusive", "fall with"),
    ],
)
def test_one_seed_at_each_value_shows_a_trend(gain, verdict, words):
    groups = whole_grid(gain)
    finding = judge(CLAIMS["Choosing β"][0], groups)
    assert finding.verdict == verdict and finding.quantity.label != "against β = 0.001"
    assert "101 runs on 3m" in page.trend(groups).text and words in page.trend(groups).text


def test_the_curve_stands_beside_the_terms_share_of_the_gradient():
    groups = whole_grid(0.1)
    figures = page.score_figures(groups) + page.gradient_figures(groups)
    scores, shares = (figure.axes[0].lines[0].get_xydata() for figure in figures)
    assert np.interp([0.05, 0.5], *scores.T) == pytest.approx([57, 67], abs=1.5)
    assert shares[:, 1] == pytest.approx(10 * shares[:, 0])


def test_a_lucky_seed_cannot_choose_its_own_beta():
    groups = groups_of(flat("3m", "emix", [0.5, 0.5, 0.5]), flat("3m", "emix beta=0.1", [1.0, 0.4, 0.4]))
    choice = judge_grid(grids(groups)["3m"], STEPS[-1])
    assert (choice.best, choice.chosen) == (0.1, [0.01, 0.1, 0.1])
    assert choice.held_out.tolist() == [0.5, 0.4, 0.4]


def test_a_grid_of_pure_noise_gains_nothing_when_held_out():
    noise = np.random.default_rng(0).normal(size=(1000, 10, 5))
    held_out = np.mean([scores[held_out_choice(scores), range(5)] for scores in noise])
    assert abs(held_out) < 0.06 and noise.mean(axis=2).max(axis=1).mean() > 0.6


def test_plain_emix_is_one_point_of_the_grid_and_other_variants_are_none():
    names = [
        "emix",
        "emix beta=0.01",
        "emix beta=1",
        "emix beta=0",
        "emix beta=0.1 beta_tuning=auto",
        "emix lr=1",
    ]
    points = grids(groups_of(*(flat("3m", name, [0.5, 0.6]) for name in names)))["3m"]
    assert {value: len(group.runs) for value, group in points.items()} == {0.01: 2, 1: 2}


def test_one_seed_cannot_both_choose_and_judge():
    groups = groups_of(flat("3m", "emix", [0.5]), flat("3m", "emix beta=1", [0.6]))
    assert judge_grid(grids(groups)["3m"], STEPS[-1]) is None
