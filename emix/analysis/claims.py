"""The paper's empirical claims, each with the range in which it is true. No range depends on any result."""

from functools import partial
from math import log10

from emix.analysis import evidence, health, paper
from emix.analysis.verdicts import Claim
from emix.analysis.wording import number

MARGIN = 5.0  # points of win rate within which two methods count as level
SUCCESS_TABLES = "Table 5; for the six maps that it lacks, the authors' manuscript of 2020"
LEAD = "EMIX's lead in final win rate, in points, averaged over maps"
TUNED_LEAD = "lead over β = 0.01 in final win rate, in points, averaged over maps"
PREY_NEEDS = "on predator-prey with two or more numbers of prey"
SURPRISE_NEEDS = "EMIX with its surprise/ metrics"


def _published_lead(*others: str) -> str:
    leads = ", ".join(number(paper.gain("emix", other), signed=True) for other in others)
    return f"{leads} points over {len(paper.MAPS)} maps"


CLAIMS: dict[str, list[Claim]] = {
    "Battle maps": [
        Claim(
            "EMIX wins more often than QMIX",
            source=f"{SUCCESS_TABLES}. Its caption says only “comparable to or improves over”",
            paper=_published_lead("qmix"),
            quantity=LEAD,
            parts=partial(evidence.lead_over, ["qmix"]),
            needs="EMIX and QMIX on one of the paper's maps",
            above=0,
        ),
        Claim(
            "EMIX is at least level with QMIX",
            source=SUCCESS_TABLES,
            paper=_published_lead("qmix"),
            quantity=LEAD,
            parts=partial(evidence.lead_over, ["qmix"], must_learn=True),
            needs="EMIX and QMIX on one of the paper's maps",
            above=-MARGIN,
        ),
        Claim(
            "EMIX's U against QMIX is high",
            source="Appendix E.1, Table 4",
            paper=f"U from {min(u['emix'] for u in paper.U_AGAINST_QMIX.values())} to "
            f"{max(u['emix'] for u in paper.U_AGAINST_QMIX.values())} of {paper.SEEDS**2}",
            quantity="U/nm, averaged over maps",
            parts=evidence.u_against_qmix,
            needs="EMIX and QMIX on one of the paper's maps",
            above=0.5,
            digits=2,
        ),
        Claim(
            "EMIX beats SMiRL-QMIX",
            source=SUCCESS_TABLES,
            paper=_published_lead("smirl_qmix"),
            quantity=LEAD,
            parts=partial(evidence.lead_over, ["smirl_qmix"]),
            needs="EMIX and SMiRL-QMIX on one of the paper's maps",
            above=0,
        ),
        Claim(
            "EMIX beats VDN, COMA and IQL",
            source=SUCCESS_TABLES,
            paper=_published_lead("vdn", "coma", "iql"),
            quantity=LEAD,
            parts=partial(evidence.lead_over, ["vdn", "coma", "iql"]),
            needs="EMIX, VDN, COMA and IQL on one of the paper's maps",
            above=0,
            min_parts=3,
        ),
    ],
    "Choosing β": [
        Claim(
            "β = 0.01 is the best of the grid",
            source="Appendix D.3",
            paper="best between 0.001 and 1",
            quantity="lead of β = 0.01 over each other β, in points, averaged over maps",
            parts=evidence.lead_of_paper_beta,
            needs="EMIX at β = 0.01 and at other values, on one of the paper's maps",
            above=0,
        ),
        Claim(
            "Armijo's search is as good as β = 0.01",
            source="Appendix D.3",
            paper="called helpful; no figure",
            quantity=TUNED_LEAD,
            parts=partial(evidence.lead_of_tuning, "armijo"),
            needs="EMIX with and without beta_tuning=armijo, on one of the paper's maps",
            above=-MARGIN,
        ),
        Claim(
            "Automatic tuning is as good as β = 0.01",
            source="Appendix D.3",
            paper="said to work well; no figure",
            quantity=TUNED_LEAD,
            parts=partial(evidence.lead_of_tuning, "auto"),
            needs="EMIX with and without beta_tuning=auto, on one of the paper's maps",
            above=-MARGIN,
        ),
        Claim(
            "Automatic tuning ends near 0.01",
            source="Appendix D.3",
            paper="near 0.01, so log10 β near −2",
            quantity="log10 of the last β, from each start",
            parts=evidence.automatic_end,
            needs="EMIX with beta_tuning=auto from two starts",
            above=-2.5,
            below=-1.5,
            min_parts=2,
            digits=2,
        ),
    ],
    "Predator-prey": [
        Claim(
            "More prey hurt EMIX less than QMIX",
            source="Appendix E.3",
            paper="falls less than QMIX",
            quantity="EMIX's change of return per prey, less QMIX's",
            parts=evidence.lesser_harm_of_prey,
            needs=f"EMIX and QMIX {PREY_NEEDS}",
            above=0,
            digits=2,
        ),
        Claim(
            "EMIX's return is positive at 20 prey",
            source="Appendix E.3",
            paper="positive",
            quantity="EMIX's final return",
            parts=evidence.return_at_20_prey,
            needs="EMIX on predator_prey_20",
            above=0,
        ),
    ],
    "Surprise": [
        Claim(
            "The surprise term itself brings a gain",
            source="the method's premise",
            paper="no figure in the appendix",
            quantity="EMIX's lead over its own β = 0, in points, averaged over maps",
            parts=evidence.lead_over_twin,
            needs="EMIX with and without beta=0, on one of the paper's maps",
            above=0,
        ),
        Claim(
            "More than two targets change little",
            source="Appendix D.2",
            paper="no figure",
            quantity="lead over two targets, in points, averaged over maps",
            parts=evidence.lead_of_more_targets,
            needs="EMIX with two and with more target_mixers, on one of the paper's maps",
            above=-MARGIN,
            below=MARGIN,
        ),
        Claim(
            "The energy ratio settles near 0",
            source="Theorems 2 and 3",
            paper="E = 0 at equilibrium",
            quantity="mean E in the last 10% of training, on each task",
            parts=evidence.final_energy,
            needs=SURPRISE_NEEDS,
            above=-0.05,
            below=0.05,
            digits=3,
        ),
        Claim(
            "Surprise stays finite and above 0",
            source="Appendix C",
            paper="small but not zero",
            quantity="log10 of mean V in the last 10% of training, on each task",
            parts=evidence.final_surprise,
            needs=SURPRISE_NEEDS,
            above=log10(health.DEAD_VALUE),
            below=log10(health.RUNAWAY_VALUE),
            digits=2,
        ),
        Claim(
            "Agents end at different surprise values",
            source="Appendix C",
            paper="no figure",
            quantity="range of the agents' final V, in % of their mean, averaged over tasks",
            parts=evidence.spread_between_agents,
            needs=SURPRISE_NEEDS,
            above=5,
        ),
    ],
}
