# %% [markdown]
# # U statistics
#
# U counts the pairs of seeds in which an algorithm's final score is above the baseline's, a tie counting ½.
# The two-sided p comes from all relabellings of the runs, so it is right under ties. Holm's correction is
# made across the tasks of each algorithm.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import statistics

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(statistics.u_table(report))

# %% [markdown]
# ## Effect sizes, and the seeds they would take
#
# *Undecided* means that these runs show no difference, not that there is none: the interval says how large
# one could still be. A d from five seeds is itself rough, so read the seeds to detect as an order of
# magnitude.

# %%
show(statistics.effects(report))

# %% [markdown]
# ## What five seeds can and cannot show

# %%
show(statistics.what_five_seeds_can_show())

# %% [markdown]
# ## What the published U values support

# %%
show(statistics.published())
