# %% [markdown]
# # Answers

# %%
from emix.reporting.display import heading, show
from emix.reporting.pages import index, runs, verdicts
from emix.reporting.report import open_report
from emix.resources import project_file

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
lacking = f"the results name no question, and hold no other algorithm beside {report.baseline}."
show(index.questions(report), index.other_rankings(report), otherwise=lacking)

# %%
tables = [index.table(report.answers), *map(index.ranking_table, report.rankings)]  # .data is a DataFrame
show(tables, folded="The same as tables")
show(map(index.search_table, report.answers), folded="Every setting that was tried")

# %%
for paper, judgements in report.results.judgements:
    show(heading(f"Does the {paper.title} hold?"), verdicts.at_a_glance(report, paper, judgements))

# %% [markdown]
# ## How to read an answer
#
# Where the results name no question of their own, each algorithm is set against the baseline.
#
# A run's score is its greedy test win rate over the last 10% of training, unless the answer names another.
# A run that diverged has the lowest score. The lead is the difference between two algorithms' mean scores,
# averaged over tasks. The margin is the smallest lead that would matter.
#
# - **Ahead** or **behind:** the 99% confidence interval of the lead lies above 0, or below it.
# - **Below margin:** it holds 0 and lies below the margin.
# - **Undecided:** anything else. It does not mean that the two are equal.
#
# The interval is a confidence sequence by betting (Waudby-Smith and Ramdas, arXiv:2010.09686). It holds
# whatever the scores' distribution, and however often one looks as seeds are added. With few seeds it is
# wide, because rare failures could have gone unseen.
#
# Ranks say more with few seeds. The **probability of improvement** is the chance that a run of one algorithm
# outscores a run of the other, as a mean over tasks. Its p is from a permutation test within tasks, and we
# say that runs *usually score higher* if it is at most 0.01. A ranking shares its 1% among all pairs.

# %% [markdown]
# ## Runs without a score

# %%
show(runs.unscored(report.results), runs.damaged(report.results))
