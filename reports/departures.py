# %% [markdown]
# # Departures and gaps
#
# Where this suite differs from the paper (a *departure*), and what it had to decide where the paper is silent
# (a *gap*). Any of these could explain a result that differs from the paper's.
#
# Our sources are the paper's appendix, the authors' manuscript of 2020 and their released code.

# %%
from emix.analysis.page import show
from emix.analysis.sections import departures

# %% tags=["parameters"]
summary = ""

# %%
show(departures.listing())
