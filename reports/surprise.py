# %% [markdown]
# # Surprise through training
#
# V is an agent's surprise value, and the energy ratio E is the change in log Σ exp V from one step to the
# next. If V dies, E is 0 and the surprise term is gone. If V runs away, βE can swamp the reward.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import surprise

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(surprise.alarm(report), surprise.conditions(report))

# %% [markdown]
# ## Values, energy and agents

# %%
show(surprise.through_training(report))

# %% [markdown]
# ## The energy ratio at each β

# %%
show(surprise.energy_by_beta(report))

# %% [markdown]
# ## Variants whose network failed

# %%
show(surprise.failed_variants(report))
