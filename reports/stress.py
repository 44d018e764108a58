# %% [markdown]
# # Stress tests
#
# ## Predator-prey
#
# The paper raises the number of opponents from 3 to 20, and reports that QMIX's return falls steadily while
# EMIX's falls less and stays positive. **Its rules are not public, so ours are a stand-in**, and our returns
# cannot be set beside its figure. Here it takes two predators to catch a prey, and one that comes near alone
# is penalised. More prey thus bring more penalties and more to catch.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import stress

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(stress.predator_prey(report))

# %% [markdown]
# ## Stag hunt
#
# The paper has no such test. Two hunters must choose to catch at once, and one that tries alone is penalised.
# A learner that never tries earns 0, which is the trap.

# %%
show(stress.stag_hunt(report))
