# %% [markdown]
# # Across tasks

# %%
from emix.reporting.display import show
from emix.reporting.pages import aggregates
from emix.reporting.report import open_report
from emix.resources import project_file

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
pooled = aggregates.aggregate(report.compared, report.baseline)
show(aggregates.conclusions(pooled), otherwise="no run of a compared algorithm has finished.")

# %% [markdown]
# ## Estimates

# %%
for each in pooled:
    show(each.introduction(), each.table(), each.figures())
show(aggregates.not_pooled(report.compared, pooled))

# %% [markdown]
# ## Method
#
# These are the aggregates of Agarwal et al. (NeurIPS 2021). The interquartile mean (IQM) is the mean of the
# middle half of all runs. Each task has the same weight, whatever its number of seeds. The time average of a
# test curve rewards learning early, and so separates algorithms that end level.
#
# Only tasks that all of a table's algorithms ran are pooled, and win rates never with returns. The
# baseline's runs set the scale of a return, so that a new algorithm moves no other's score.
