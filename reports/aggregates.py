# %% [markdown]
# # Across tasks
#
# These are the aggregates of Agarwal et al. (NeurIPS 2021). The interquartile mean (IQM) is the mean of the
# middle half of all runs. The time average of a test curve rewards learning early, and so separates
# algorithms that end level.
#
# Only tasks that all of a table's algorithms ran are pooled, and win rates never with returns. A return is
# scaled so that the lowest and the highest evaluation of the baseline's runs on that task are 0 and 1. Where
# the baseline is absent, the first algorithm listed sets the scale.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import aggregates

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(aggregates.across_tasks(report))
