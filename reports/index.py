# %% [markdown]
# # Which claims of the EMIX paper hold?

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import runs, surprise, verdicts

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(verdicts.headline(report), verdicts.at_a_glance(report), surprise.weight(report), surprise.alarm(report))

# %% [markdown]
# ## The evidence
#
# The claims are those of Suri, Shi, Plataniotis and Lawryshyn, *Surprise Minimizing Multi-Agent Learning with
# Energy-based Models* (NeurIPS 2022), as its appendix states them. The paper's figures come from StarCraft II
# and seem to be peak training win rates; ours are final test scores. By default our surprise network learns
# more slowly than the paper's, to keep it from drifting, so the verdicts on the size and spread of surprise
# values partly reflect that choice. See also the [departures from the paper](departures.html).

# %%
show(verdicts.with_evidence(report))

# %% [markdown]
# ## How a verdict is reached
#
# The rules are the same for every table, and were set before any result.

# %%
show(verdicts.rules())

# %% [markdown]
# ## Runs without a score

# %%
show(runs.absent(report))
