import numpy as np
import pandas as pd
import pytest

from emix.compare.claims import MAX_CLAIMS_PER_TOPIC
from emix.paper import health as limits
from emix.paper import published
from emix.paper.health import health_of
from emix.paper.pages import beta
from emix.paper.variants import page_of
from emix.results.changes import parse_changes
from tests.paper.claims import CLAIMS, PAPER, judge
from tests.results.made_up import NOISE, STEPS, flat, groups_of, results_of, run_rows

BY_STATEMENT = {claim.statement: claim for claims in CLAIMS.values() for claim in claims}
WINS = BY_STATEMENT["EMIX wins more often than QMIX"]
LEVEL = BY_STATEMENT["EMIX is at least level with QMIX"]
WIDE, MANY = 20 * NOISE, np.tile(NOISE / 2, 24)


def on_3m(ours, *theirs):
    """Return a maker of tables in which `ours` leads the others by a given amount."""
    return lambda lead, noise: [
        flat("3m", name, 0.5 + lead * (name == ours) + noise) for name in (ours, *theirs)
    ]


def on_3m_under(condition):
    """Undisturbed, all are level."""
    return lambda lead, noise: [
        run_rows("3m", name, seed, {"test/win_rate": 0.9, f"under/{condition}/win_rate": x})
        for name in ("emix", "qmix", "smirl_qmix")
        for seed, x in enumerate(0.5 + lead * (name == "emix") + noise)
    ]


def on_prey(slopes):
    return lambda slope, noise: [
        flat(f"predator_prey_{prey}", name, 10 * (slope * share * prey + noise))
        for prey in (3, 20)
        for name, share in slopes.items()
    ]


def logging(algorithms, metrics):
    """Return a maker of tables whose runs log `metrics(x)`, with x varying between seeds."""
    return lambda centre, noise: [
        run_rows("3m", name, seed, {"test/win_rate": 0.5, "surprise/value": 1} | metrics(x))
        for name in algorithms
        for seed, x in enumerate(centre + noise)
    ]


def meeting_surprise(less, noise):
    return [
        run_rows("3m", name, seed, {"test/win_rate": 0.5, "test/surprise": 1 + x - less * (name == "emix")})
        for name in ("emix", "qmix", "smirl_qmix")
        for seed, x in enumerate(noise)
    ]


def on_3m_and_the_rest(lead, noise):
    return [
        flat(task, name, 0.5 + lead * (name == "emix") + noise[:40], steps=STEPS[-2:])
        for task in published.MAPS
        for name in ("emix", "qmix")
    ]


AUTO = ["emix beta=0.1 beta_tuning=auto", "emix beta=1 beta_tuning=auto"]
# A maker of tables, and the value for which the claim is true, false, and on the edge.
CASES = {
    "EMIX's agents meet less surprise than QMIX's and SMiRL-QMIX's": (meeting_surprise, 0.1, -0.1, 0),
    **{claim.statement: (on_3m_under(claim.condition), 0.1, -0.1, 0) for claim in CLAIMS["Robustness"]},
    "EMIX wins more often than QMIX": (on_3m("emix", "qmix"), 0.1, -0.1, 0),
    "EMIX leads QMIX by the paper's 2.3 points": (on_3m_and_the_rest, 0.1, 0, 0.023),
    "EMIX is at least level with QMIX": (on_3m("emix", "qmix"), 0, -0.1, -0.05),
    "EMIX's U against QMIX is high": (on_3m("emix", "qmix"), 0.1, -0.1, 0),
    "EMIX beats SMiRL-QMIX": (on_3m("emix", "smirl_qmix"), 0.1, -0.1, 0),
    "EMIX beats VDN, COMA and IQL": (on_3m("emix", "vdn", "coma", "iql"), 0.1, -0.1, 0),
    "β = 0.01 is the best of the grid": (on_3m("emix", "emix beta=0.001", "emix beta=1"), 0.1, -0.1, 0),
    "Armijo's search is as good as β = 0.01": (on_3m("emix beta_tuning=armijo", "emix"), 0, -0.1, -0.05),
    "Automatic tuning is as good as β = 0.01": (on_3m(AUTO[0], "emix"), 0, -0.1, -0.05),
    "Automatic tuning ends near 0.01": (logging(AUTO, lambda x: {"surprise/beta": 10**x}), -2, -3, -2.5),
    "More prey hurt EMIX less than QMIX": (on_prey({"emix": 1, "qmix": 2}), -1, 1, 0),
    "EMIX's return is positive at 20 prey": (on_prey({"emix": 1}), 1, -1, 0),
    "The surprise term itself brings a gain": (on_3m("emix", "emix beta=0"), 0.1, -0.1, 0),
    "More than two targets change little": (on_3m("emix target_mixers=4", "emix"), 0, 0.1, 0.05),
    "The energy ratio settles near 0": (logging(["emix"], lambda x: {"surprise/energy": x}), 0, 2, 0.05),
    "Surprise stays finite and above 0": (logging(["emix"], lambda x: {"surprise/value": 10**x}), 0, 7, 2),
    "Agents end at different surprise values": (
        logging(["emix"], lambda x: {"surprise/value_agent_0": 1, "surprise/value_agent_1": 1 + max(0, x)}),
        *(0.5, -1, 0.05),
    ),
}


@pytest.mark.parametrize(
    ("statement", "reading"),
    [(text, r) for text, claim in BY_STATEMENT.items() for r in claim.readings or ["emix"]],
)
def test_each_claim_can_get_each_verdict(statement, reading):
    claim, (make, true, false, edge) = BY_STATEMENT[statement], CASES[statement]
    noise = MANY if make.__qualname__.startswith("on_3m") else NOISE / 2
    names = {column: {"emix": reading} for column in ("algorithm", "base")}
    tables = (pd.concat(make(value, noise)).replace(names) for value in (true, false, edge))
    findings = [judge(claim, groups_of(table), reading) for table in tables]
    held = "true of the baseline too" if claim is LEVEL else "supported"
    refuted = "inconclusive" if claim.stand_in else "contradicted"
    assert [finding.verdict for finding in findings] == [held, refuted, "inconclusive"]
    assert ("cannot contradict" in str(findings[1].remarks)) == bool(claim.stand_in)
    assert judge(claim, groups_of(flat("3m", "mine", 0.5 + NOISE))) is None


@pytest.mark.parametrize(("qmix", "verdict"), [(1, "true of the baseline too"), (-1, "supported")])
def test_a_return_that_qmix_reaches_too_is_no_support(qmix, verdict):
    groups = groups_of(*on_prey({"emix": 1, "qmix": qmix})(1, NOISE))
    assert judge(BY_STATEMENT["EMIX's return is positive at 20 prey"], groups).verdict == verdict


@pytest.mark.parametrize(("qmix", "verdict"), [(0.55, "true of the baseline too"), (0.45, "supported")])
def test_a_rival_that_qmix_beats_too_is_no_support(qmix, verdict):
    groups = groups_of(*on_3m("emix", "smirl_qmix")(0.1, MANY), flat("3m", "qmix", qmix + MANY))
    assert judge(BY_STATEMENT["EMIX beats SMiRL-QMIX"], groups).verdict == verdict


@pytest.mark.parametrize(("qmix", "verdict"), [(0.5, "true of the baseline too"), (0.3, "supported")])
@pytest.mark.parametrize(
    ("statement", "variant"),
    [
        ("Armijo's search is as good as β = 0.01", "emix beta_tuning=armijo"),
        ("Automatic tuning is as good as β = 0.01", AUTO[0]),
        ("More than two targets change little", "emix target_mixers=4"),
    ],
)
def test_a_variant_that_is_level_shows_nothing_if_qmix_is_too(statement, variant, qmix, verdict):
    groups = groups_of(*on_3m(variant, "emix")(0, MANY), flat("3m", "qmix", qmix + MANY))
    assert judge(BY_STATEMENT[statement], groups).verdict == verdict


def test_some_of_the_maps_do_not_test_a_mean_over_all_and_other_verdicts_count_them():
    verdicts = results_of(*on_3m("emix", "qmix")(-0.1, MANY)).verdicts().set_index("claim")
    assert verdicts.verdict["EMIX leads QMIX by the paper's 2.3 points"] == "not tested"
    assert verdicts.remarks[WINS.statement] == "1 of the paper's 12 tasks"


@pytest.mark.parametrize(
    ("statement", "value"),
    [("The energy ratio settles near 0", 0.1), ("Agents end at different surprise values", 0.02)],
)
def test_a_threshold_of_ours_does_not_contradict_the_paper(statement, value):
    groups = groups_of(*CASES[statement][0](value, NOISE / 20))
    assert judge(BY_STATEMENT[statement], groups).verdict == "inconclusive"


@pytest.mark.parametrize("task", ["3m", "8m"])
@pytest.mark.parametrize(
    "statement",
    ["EMIX's agents meet less surprise than QMIX's and SMiRL-QMIX's", "Surprise stays finite and above 0"],
)
def test_the_survivors_support_no_claim_about_surprise(statement, task):
    make, true, *_ = CASES[statement]
    lost = run_rows(task, "emix", 9, {"test/win_rate": 0.5}, status="diverged")
    finding = judge(BY_STATEMENT[statement], groups_of(*make(true, NOISE / 2), lost))
    assert (finding.verdict, finding.remarks[0]) == ("inconclusive", "a run failed")


def test_each_reading_that_ran_gets_its_own_verdict():
    results = results_of(*on_3m("emix", "qmix")(0.1, MANY), flat("3m", "emix_2020", 0.4 + MANY))
    found = results.verdicts().set_index("claim").loc[WINS.statement, ["reading", "verdict"]]
    assert found.to_numpy().tolist() == [["emix", "supported"], ["emix_2020", "contradicted"]]


def test_no_topic_holds_more_claims_than_its_level_allows():
    assert max(map(len, CLAIMS.values())) <= MAX_CLAIMS_PER_TOPIC


def test_no_difference_found_is_not_equality():
    assert judge(LEVEL, groups_of(*on_3m("emix", "qmix")(0, WIDE))).verdict == "inconclusive"


def test_two_failures_are_not_level():
    finding = judge(LEVEL, groups_of(flat("3m", "emix", np.zeros(5)), flat("3m", "qmix", np.zeros(5))))
    assert (finding.verdict, finding.remarks) == ("inconclusive", ["neither side learned on 3m"])


@pytest.mark.parametrize("seeds", [1, 3])
def test_few_seeds_decide_nothing(seeds):
    finding = judge(WINS, groups_of(*on_3m("emix", "qmix")(0.4, NOISE[:seeds])))
    assert finding.verdict == "inconclusive" and finding.estimate.value == pytest.approx(40)


def test_a_map_with_few_seeds_counts_in_a_lead():
    thin = [flat("8m", "emix", [0.0]), flat("8m", "qmix", [1.0])]
    finding = judge(WINS, groups_of(*on_3m("emix", "qmix")(0.1, MANY), *thin))
    assert (finding.verdict, finding.estimate.value) == ("inconclusive", pytest.approx(-45))


def test_part_of_a_claim_can_refute_it_but_not_support_it():
    claim = BY_STATEMENT["EMIX beats VDN, COMA and IQL"]
    verdicts = [judge(claim, groups_of(*on_3m("emix", "vdn")(lead, MANY))).verdict for lead in (0.2, -0.2)]
    assert verdicts == ["inconclusive", "contradicted"]
    others = [flat("3m", "coma", 0.1 + MANY), flat("3m", "iql", 0.9 + MANY)]
    finding = judge(claim, groups_of(*on_3m("emix", "vdn")(0.2, MANY), *others))
    assert (finding.verdict, finding.quantity.label) == ("contradicted", "against IQL")


def test_a_variant_does_not_stand_in_for_emix():
    assert judge(WINS, groups_of(*on_3m("emix lr=0.1", "qmix")(0.2, NOISE))) is None


def test_a_dead_network_is_no_equilibrium():
    dead = flat("3m", "emix", 0.5 + NOISE, {"surprise/value": 0, "surprise/energy": 0})
    assert judge(BY_STATEMENT["The energy ratio settles near 0"], groups_of(dead)).verdict == "inconclusive"
    assert judge(BY_STATEMENT["Surprise stays finite and above 0"], groups_of(dead)).verdict == "contradicted"


@pytest.mark.parametrize(
    ("curves", "health"),
    [
        ({"surprise/value": 2}, "steady"),
        ({"surprise/value": np.where(STEPS < 50_000, 2, 0)}, "dead"),
        ({"surprise/value": 0.1, "surprise/alive": 0.001}, "dead"),
        ({"surprise/value": np.where(STEPS == 50_000, 200, 2)}, "runaway"),
        ({"surprise/value": 2, "surprise/energy_abs": 40}, "runaway"),
        ({"surprise/value": 0.7 + STEPS / 2_000}, "drifting"),
    ],
)
def test_health_of_a_surprise_network(curves, health):
    assert health_of(groups_of(flat("3m", "emix", [0.5], curves))[0].runs[0]) == health


@pytest.mark.parametrize(("value", "verdict"), [(1, "supported"), (0, "inconclusive"), (500, "inconclusive")])
@pytest.mark.parametrize(
    ("statement", "other", "score"),
    [
        ("The surprise term itself brings a gain", "emix beta=0", 0.3),
        ("More than two targets change little", "emix target_mixers=4", 0.5),
    ],
)
def test_an_unsound_network_supports_no_claim_about_surprise(statement, other, score, value, verdict):
    runs = (
        flat("3m", "emix", 0.5 + MANY, {"surprise/value": value}),
        flat("3m", other, score + MANY),
    )
    assert judge(BY_STATEMENT[statement], groups_of(*runs)).verdict == verdict


def test_prey_that_hurt_nobody_do_not_hurt_emix_less():
    groups = groups_of(*on_prey({"emix": 2, "qmix": 1})(1, NOISE))
    finding = judge(BY_STATEMENT["More prey hurt EMIX less than QMIX"], groups)
    assert (finding.verdict, finding.remarks) == ("inconclusive", ["QMIX's return is not shown to fall"])


def test_five_seeds_without_a_failure_do_not_show_that_two_are_level():
    finding = judge(
        LEVEL, groups_of(flat("3m", "emix", 0.97 + NOISE / 4), flat("3m", "qmix", 0.97 + NOISE / 4))
    )
    assert finding.verdict == "inconclusive"


def test_the_claims_quote_the_papers_figures_and_our_limits():
    assert PAPER.tasks == published.MAPS
    for claim in (claim for claim in BY_STATEMENT.values() if claim.against and not claim.condition):
        leads = ", ".join(f"{published.gain('emix', other):+.1f}" for other in claim.against)
        assert claim.in_paper == f"{leads} points over 12 maps"
    finite = BY_STATEMENT["Surprise stays finite and above 0"]
    assert (10**finite.above, 10**finite.below) == pytest.approx((limits.DEAD_VALUE, limits.RUNAWAY_VALUE))


@pytest.mark.parametrize(("lead", "words"), [(0, "none is shown"), (0.2, "β = 1 is 20.0 points better")])
def test_the_page_on_beta_opens_with_its_answer(lead, words):
    assert words in beta.summary(groups_of(*on_3m("emix beta=1", "emix")(lead, MANY))).text


@pytest.mark.parametrize(
    ("base", "changes", "page"),
    [
        ("emix", "", ""),
        ("emix", "beta=1.0", "beta"),
        ("emix", "beta=1e-3 beta_tuning=auto", "beta"),
        ("emix", "beta=0", "ablations"),
        ("emix", "beta=0.0 target_mixers=1", "ablations"),
        ("smirl_qmix", "smirl_formula=manuscript", "ablations"),
        ("emix", "beta=0.1 lr=0.1", ""),
        ("emix", "beta=nan", ""),
        ("mine", "beta=0.1", ""),
    ],
)
def test_a_variant_is_placed_by_its_settings(base, changes, page):
    assert page_of(base, parse_changes(changes)) == page
