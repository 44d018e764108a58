# %% [markdown]
# # U statistics

# %%
from emix.compare.remarks import fairness_remarks
from emix.compare.u_tests import compare
from emix.reporting.display import cautions, show
from emix.reporting.pages import significance
from emix.reporting.report import open_report
from emix.reporting.score_tables import effects
from emix.resources import project_file
from emix.results.groups import comparable

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
found = list(significance.against_baseline(report))
lacking = f"no task has finished runs of {report.baseline} and of another algorithm. See --baseline."
show([finding for finding, _ in found], otherwise=lacking)

# %% [markdown]
# Mann-Whitney's U counts the pairs of seeds in which an algorithm's final score is above the baseline's, a
# tie counting ½. Out of all n × m pairs, a half means no difference.

# %%
show(paper.function(paper.u_tables)(report.groups) for paper in report.results.papers if paper.u_tables)

# %% [markdown]
# ## All seeds, and one test across tasks
#
# Five seeds on one task can give no p below 0.008, which a correction for many tasks soon puts out of reach.
# One test across the tasks has no such limit. It relabels the runs within each task, so it is right under
# ties, and it is two-sided.

# %%
comparisons = compare(report.compared, report.baseline)
tables = [table for _, table in found]  # each table's .data is a DataFrame
show(tables, cautions(fairness_remarks(report.compared, comparisons)))

# %% [markdown]
# ## Effect sizes and power
#
# The interval says how large a difference on one task could still be. Cohen's d from five seeds is itself
# rough, so read the seeds for 80% power as an order of magnitude.

# %%
for groups in comparable(comparisons):
    table = effects("Effect sizes", {group: comparisons[group] for group in groups}, with_tests=False)
    show(table, folded="Each algorithm on each task")
