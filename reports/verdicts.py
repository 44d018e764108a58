# %% [markdown]
# # Verdicts on the paper's claims

# %%
from emix.reporting.display import show
from emix.reporting.pages import verdicts
from emix.reporting.report import open_report
from emix.resources import project_file

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
show(
    [verdicts.at_a_glance(report, *each) for each in report.results.judgements],
    otherwise="these runs test no paper.",
)

# %% [markdown]
# ## The evidence
#
# Each claim has one verdict for each reading, from the source that covers the most tasks.

# %%
for paper, judgements in report.results.judgements:
    tables = verdicts.evidence_tables(judgements)  # each table's .data is a DataFrame
    show(f"The claims are those of {paper.citation}.", paper.notes, tables)
    show(verdicts.other_sources(judgements), folded="As a check: the same claims on other sources")

# %% [markdown]
# ## Theory

# %%
show(verdicts.checks_table(paper.checked()) for paper in report.results.papers)

# %% [markdown]
# ## How a verdict is reached
#
# Each claim names a quantity and the range in which the claim is true. It is *supported* if the quantity's
# whole interval lies inside that range, and *contradicted* if it lies wholly outside. Anything else is
# *inconclusive*: failing to find a difference does not show that there is none. A verdict speaks only of the
# tasks, steps and source in its row.
#
# - A claim that would be supported, but that the baseline's own runs meet too, is *true of the baseline too*.
#   It says nothing for the paper's algorithm.
# - A claim about a lead has the 99% interval of [that question](index.html#how-to-read-an-answer).
# - The Mann-Whitney U is judged on the first five seeds, as in the paper, with a normal interval. Other
#   quantities have 99% Welch t intervals over seeds. Those are approximate, and need four seeds.
# - A claim about several quantities needs all to hold, and shows the least favourable. It splits its 1% among
#   them (Bonferroni), unless they are leads over named rivals.
# - A claim that two methods are level gets no support if, on some map, both win under 5%.
# - Where the paper gives no number, only the most lenient fair range can contradict it. The row gives both.
# - Where the paper's task is not public and ours stands in for it, no result can contradict the paper.
