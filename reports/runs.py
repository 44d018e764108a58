# %% [markdown]
# # Runs and settings

# %%
from emix.analysis.page import show
from emix.analysis.report import open_report
from emix.analysis.sections import runs

# %% tags=["parameters"]
summary = ""

# %%
report = open_report(summary)

# %%
show(runs.studies(report), runs.inventory(report))

# %% [markdown]
# ## Settings

# %%
show(runs.settings(report))

# %% [markdown]
# ## Not scored

# %%
show(runs.absent(report))
