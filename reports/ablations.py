# %% [markdown]
# # Ablations
#
# EMIX differs from QMIX twice over: it adds the surprise term, and it takes the minimum of two targets.
# TwinQMIX is EMIX with β = 0, so it has the targets without the term.

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import ablations

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(ablations.attribution(report))

# %% [markdown]
# ## Scores and curves

# %%
show(ablations.figures(report))

# %% [markdown]
# ## Each variant against the algorithm that it alters
#
# Holm's correction is made across each variant's tasks, not across the variants.

# %%
show(ablations.effects(report))
