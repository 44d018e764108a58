# %% [markdown]
# # Stress tests
#
# ## Predator-prey
#
# The paper raises the number of opponents from 3 to 20, and reports that QMIX's return falls steadily while
# EMIX's falls less and stays positive. **Its rules are not public, so ours are a stand-in**, and our returns
# cannot be set beside its figure. Here it takes two predators to catch a prey, and one that comes near alone
# is penalised. The built-in studies share one total reward among the prey, so more prey bring more penalties
# and no more to gain. Those rules were chosen so that QMIX's return falls, which is therefore the premise of
# this test and no verdict on the paper. A study may also pay for each prey, and then returns rise.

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
