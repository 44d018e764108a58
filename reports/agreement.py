# %% [markdown]
# # Agreement with the real game
#
# Two published sets of results on StarCraft II, both of 2,000,000 steps, beside the final test scores here.
#
# - **EMIX paper:** six algorithms on 12 maps. Its figures seem to be peak training win rates.
# - **SMAC paper** (Samvelyan et al., 2019): QMIX, VDN, COMA and IQL on five of those maps, as test win rates
#   over the last 200,000 steps of the authors' runs on version 4.6.2.
#
# The measures differ, and so may the lengths of the runs, so only orders are compared.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import agreement

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(agreement.summary(report))

# %% [markdown]
# ## Which maps are hard?
#
# The `fast` protocol gives each map a budget of its own, so its order of maps partly reflects those budgets.

# %%
show(agreement.map_difficulty(report))

# %% [markdown]
# ## Where a clear order is lost

# %%
show(agreement.reversals(report))

# %% [markdown]
# ## Who stays near zero

# %%
show(agreement.near_zero(report))

# %% [markdown]
# ## Does the preview agree with the real protocol?

# %%
show(agreement.across_scopes(report))
