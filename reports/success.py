# %% [markdown]
# # Success rates
#
# A run's score is the mean of its greedy test evaluations in the last 10% of training: the win rate on a
# battle map, the team return elsewhere. The unit of evidence is the seed.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import success

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(success.final_scores(report))

# %% [markdown]
# ## Learning curves

# %%
show(success.curves(report))

# %% [markdown]
# ## Every seed

# %%
show(success.seeds(report))

# %% [markdown]
# ## Beside the paper
#
# The appendix never defines its success rate. Its figures fit the peak of the seed-mean *training* win rate,
# with exploration on, so that is the score set beside them here. A peak is biased upward, and no verdict
# rests on it.

# %%
show(success.beside_the_paper(report))

# %% [markdown]
# ## Replays
#
# One trained policy at play on each task. An episode shows behaviour; it is no evidence of a difference.

# %%
show(success.replays(report))
