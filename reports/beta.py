# %% [markdown]
# # Choosing β
#
# β weighs the energy ratio in EMIX's target. The paper finds 0.01 best on a grid from 0.001 to 1, and offers
# Armijo's line search and automatic tuning in place of the search.
#
# ## Success against β

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import beta

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(beta.success_against_beta(report))

# %% [markdown]
# ## The methods side by side
#
# The best point of a grid is partly the luckiest. So each seed is scored at the β that did best on all the
# *other* seeds, and never helps to choose its own. Ties go to the smaller β.

# %%
show(beta.methods(report))

# %% [markdown]
# ## β through training
#
# The loss of automatic tuning, β · ½ · mean(Φ²), has a positive gradient whatever the data, so β can only
# fall. Two starting values show how far its end depends on its start.

# %%
show(beta.paths(report))
