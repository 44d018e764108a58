# %% [markdown]
# # Beside the paper

# %%
from emix.paper.pages import agreement
from emix.reporting.display import show
from emix.reporting.report import open_report
from emix.resources import project_file
from emix.results.groups import by_scope

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
sources = list(by_scope(report.groups).values())
show(
    map(agreement.summary, sources),
    otherwise="no map of the paper's has finished runs of two of its algorithms.",
)

# %% [markdown]
# ## Orders
#
# Two published sets of results on StarCraft II, both of 2,000,000 steps, beside the final test scores here.
#
# - **EMIX paper:** six algorithms on 12 maps. Its figures seem to be peak training win rates.
# - **SMAC paper** (Samvelyan et al., 2019): QMIX, VDN, COMA and IQL on five of those maps, as test win rates
#   over the last 200,000 steps of the authors' runs on version 4.6.2.
#
# The measures differ, and so may the lengths of the runs, so only orders are compared. The paper's Table 4 is
# on the page [U statistics](significance.html).

# %%
tables = [agreement.order_table(groups) for groups in sources]  # each table's .data is a DataFrame
show(tables, otherwise="These runs have no order that could be compared.")

# %% [markdown]
# ## Which maps are hard?
#
# The `fast` protocol gives each map a budget of its own, so its order of maps partly reflects those budgets.

# %%
show(map(agreement.map_difficulty, sources), otherwise="QMIX has fewer than four maps to rank.")

# %% [markdown]
# ## Where a clear order differs

# %%
show(map(agreement.reversals, sources), otherwise="every clear order of a source holds here.")

# %% [markdown]
# ## Who stays near zero

# %%
show(map(agreement.near_zero, sources), otherwise="no algorithm ends below 5% of wins.")

# %% [markdown]
# ## The paper's own measure
#
# The appendix never defines its success rate. Its figures fit the peak of the seed-mean *training* win rate,
# with exploration on. That can be compared only between runs that explore alike and for as long. A peak is
# biased upward, and no verdict rests on it.

# %%
show(map(agreement.peak_training_wins, sources), otherwise="none of the paper's algorithms ran on its maps.")

# %% [markdown]
# ## Does the fast protocol agree with the paper protocol?

# %%
show(agreement.across_scopes(report.groups), otherwise="no map has EMIX and QMIX from two sources.")
