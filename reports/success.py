# %% [markdown]
# # Success rates

# %%
from emix.compare.remarks import fairness_remarks
from emix.compare.u_tests import compare
from emix.reporting.display import cautions, show
from emix.reporting.pages import success
from emix.reporting.report import open_report
from emix.reporting.tables import Table
from emix.resources import project_file
from emix.results.groups import by_task, comparable

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
sources = comparable(report.compared)
show(success.conclusions(report), otherwise="no run of a compared algorithm has finished.")
show(success.task_links("Curves, scores, fidelity and replay of", by_task(report.groups)))

# %% [markdown]
# The [first page](index.html) says which differences are more than chance. A run's score is the mean of its
# greedy test evaluations in the last 10% of training: the win rate on a battle map, the team return
# elsewhere.

# %% [markdown]
# ## Final scores

# %%
tables = [success.scores(report, groups) for groups in sources]  # as from `emix table`
show(tables, cautions(fairness_remarks(report.compared, compare(report.compared, report.baseline))))

# %%
scores = report.results.scores()  # a DataFrame with a row for each run; .curves() has one for each evaluation
for metric, runs in scores.groupby("metric"):
    unit = "win rate, 0 to 1" if metric == "test/win_rate" else "return"
    named = runs.drop(columns="metric").rename(columns={"score": f"score ({unit})"})
    show(Table.of(f"Each run's final test {unit}", named), folded="Every run's score")

# %% [markdown]
# ## Learning curves

# %%
figures = [success.curves(groups) for groups in sources]  # matplotlib figures, as from `emix plot`
show(figures)
show((success.curves(groups, median=True) for groups in sources), folded="The median, as in the SMAC paper")

# %% [markdown]
# ## Task by task
#
# A replay is one trained policy at play. It shows behaviour, and is no evidence of a difference.

# %%
show(success.of_each_task(report))
