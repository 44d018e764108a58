from math import isnan

import pytest

from emix.paper import orders as agreement
from emix.paper.orders import EMIX_PAPER, SMAC_PAPER, PublishedWins
from emix.paper.pages import agreement as page
from emix.paper.pages import surprise
from emix.paper.pages.ablations import attribution
from tests.results.made_up import NOISE, STEPS, flat, groups_of, run_rows

MAPS = ["3m", "8m", "2s3z", "5m_vs_6m"]
RISING = PublishedWins("made up", {task: {"qmix": 10.0 * place} for place, task in enumerate(MAPS)})


def qmix_at(*scores):
    return groups_of(*(flat(task, "qmix", [score]) for task, score in zip(MAPS, scores, strict=False)))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [((0.1, 0.2, 0.8, 0.9), 1), ((0.9, 0.8, 0.2, 0.1), -1), ((0.2, 0.1, 0.8, 0.9), 0.8)],
)
def test_maps_are_compared_by_rank(scores, expected):
    assert agreement.map_order(qmix_at(*scores), RISING) == pytest.approx(expected)


@pytest.mark.parametrize("scores", [(0.1, 0.2, 0.3), (0, 0, 0, 0)])
def test_too_few_or_tied_maps_have_no_order(scores):
    assert isnan(agreement.map_order(qmix_at(*scores), RISING))


def test_a_source_with_no_order_to_compare_has_no_row():
    assert not page.order_table(qmix_at(0.1, 0.2))
    assert EMIX_PAPER.name in page.order_table(qmix_at(0.1, 0.2, 0.8, 0.9)).data["Source"].tolist()


def test_a_tie_there_is_left_out_and_a_tie_here_counts_against():
    source = PublishedWins(
        "made up", {"3m": {"qmix": 90, "vdn": 88, "iql": 10, "coma": 10}, "8m": {"qmix": 1}}
    )
    here = {"qmix": 0.5, "vdn": 0.7, "iql": 0.5, "coma": 0.0, "emix": 1.0, "qmix lr=1": 1.0}
    groups = groups_of(flat("8m", "qmix", [0.9]), *(flat("3m", name, [s]) for name, s in here.items()))
    found = {
        (p.here.groups[0].base, p.here.groups[1].base): (p.agrees, p.is_clear)
        for p in agreement.pairs(groups, source)
    }
    assert found == {
        ("qmix", "vdn"): (False, False),
        ("qmix", "iql"): (False, True),
        ("qmix", "coma"): (True, True),
        ("vdn", "iql"): (True, True),
        ("vdn", "coma"): (True, True),
    }


@pytest.mark.parametrize("source", [EMIX_PAPER, SMAC_PAPER])
def test_a_source_agrees_with_itself(source):
    rows = source.percent.items()
    groups = groups_of(*(flat(task, name, [s / 100]) for task, row in rows for name, s in row.items()))
    assert agreement.map_order(groups, source) == pytest.approx(1)
    assert {pair.agrees for pair in agreement.pairs(groups, source)} == {True}


def test_the_page_names_a_lost_order_and_a_zero():
    groups = groups_of(flat("5m_vs_6m", "qmix", [0, 0]), flat("5m_vs_6m", "iql", [0.4, 0.5]))
    assert page.reversals(groups).data[:1][["Lead of", "Here (points)"]].to_numpy().tolist() == [
        ["QMIX over IQL", -45]
    ]
    assert page.near_zero(groups).data["Algorithm"].tolist() == ["QMIX"]


@pytest.mark.parametrize(
    ("protocol", "stretch", "reason"),
    [("fast", 20, "exploration"), ("paper", 1, "2,000,000 steps"), ("paper", 20, "")],
)
def test_training_wins_stand_beside_the_papers_only_if_trained_alike(protocol, stretch, reason):
    curves = {"test/win_rate": 0.9, "train/win_rate": 0.8}
    shown = page.peak_training_wins(
        groups_of(run_rows("3m", "qmix", 1, curves, STEPS * stretch, protocol=protocol))
    )
    if reason:
        assert shown.text.startswith("No comparison") and reason in shown.text
    else:
        assert shown.data[["Here (%)", "Paper (%)"]].to_numpy().tolist() == [[80, 93.43]]


def test_a_run_that_diverged_has_no_training_wins():
    curves = {"test/win_rate": 0.9, "train/win_rate": 0.8}
    runs = [
        run_rows("3m", "emix_as_printed", seed, curves, STEPS * 20, protocol="paper", status=status)
        for seed, status in enumerate(["finished", "diverged"])
    ]
    groups = groups_of(*runs)
    assert page.peak_training_wins(groups).data[["Seeds", "Here (%)"]].to_numpy().tolist() == [[2, 40]]
    assert "diverged in 1 run" in str(surprise.warnings(groups))


def test_protocols_stand_side_by_side_only_on_maps_that_both_ran():
    runs = [flat(task, name, 0.5 + NOISE) for task in ("3m", "8m") for name in ("emix", "qmix")]
    runs += [flat("3m", name, s + NOISE, protocol="paper") for name, s in (("emix", 0.7), ("qmix", 0.5))]
    data = page.across_scopes(groups_of(*runs)).data
    assert (set(data["Map"]), data["EMIX's lead (points)"].round(6).tolist()) == ({"3m"}, [0, 20])


@pytest.mark.parametrize(("energy", "warns"), [(0.004, True), (2.0, False)])
def test_a_slight_surprise_term_is_announced(energy, warns):
    extra = {"surprise/energy_abs": energy, "surprise/beta": 0.01}
    shown = surprise.warnings(groups_of(flat("3m", "emix", [0.5], extra=extra)))
    assert ("0.00004 a step" in str(shown), bool(shown)) == (warns, warns)


def test_the_split_of_the_lead_counts_the_seeds_of_all_three_sides():
    seeds = {"emix": 8, "emix beta=0": 5, "qmix": 8}
    table = attribution(groups_of(*(flat("2s3z", name, [0.5] * n) for name, n in seeds.items())))
    assert [row[table.header.index("Seeds")].text for row in table.rows] == list(table.data.Seeds) == ["5–8"]
