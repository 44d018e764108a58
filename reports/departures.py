# %% [markdown]
# # Departures and gaps

# %%
from emix.paper.pages import departures
from emix.reporting.display import conclusion, show
from emix.resources import project_file

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # this page reads no runs

# %%
listed = departures.read_departures()
show(conclusion(departures.summary(listed)))

# %% [markdown]
# Where this suite differs from the paper (a *departure*), and what it had to decide where the paper is silent
# (a *gap*). Any of these could explain a result that differs from the paper's.
#
# Our sources are the paper's appendix, the authors' manuscript of 2020 and their released code.

# %%
tables = [departures.table(topic, items) for topic, items in listed.topics.items()]
show(tables)
