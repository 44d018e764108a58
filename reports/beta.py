# %% [markdown]
# # Choosing β

# %%
from emix.paper.pages import beta
from emix.reporting.display import show
from emix.reporting.pages import verdicts
from emix.reporting.report import open_report
from emix.resources import project_file
from emix.results.groups import comparable

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
sources = comparable(report.groups)
show(map(beta.summary, sources), map(beta.trend, sources), verdicts.on_page(report, "beta", "β"))

# %% [markdown]
# β weighs the energy ratio in EMIX's target. The paper finds 0.01 best on a grid from 0.001 to 1, and offers
# Armijo's line search and automatic tuning in place of the search.

# %% [markdown]
# ## Success against β
#
# The trend's p is from permuting within tasks.

# %%
figures = [beta.score_figures(groups) for groups in sources]  # matplotlib figures
show(figures, otherwise="no task has finished EMIX runs at two fixed values of β.")
show(map(beta.grid_table, sources), folded="The numbers")

# %% [markdown]
# β has little chance to matter where the surprise term's share of the gradient is far below the difference
# between two batches.

# %%
show(map(beta.gradient_figures, sources))

# %% [markdown]
# ## The methods side by side
#
# The best point of a grid is partly the luckiest. So each seed is scored at the β that did best on all the
# *other* seeds, and never helps to choose its own. Ties go to the smaller β.

# %%
tables = [beta.method_table(groups) for groups in sources]  # each table's .data is a DataFrame
lacking = "there is no tuned run, and no grid of β with two shared seeds."
show(map(beta.method_figures, sources), tables, otherwise=lacking)

# %% [markdown]
# ## β through training
#
# The loss of automatic tuning, β · ½ · mean(Φ²), has a positive gradient whatever the data, so β can only
# fall. Where it ends depends on its start, its rate and the length of training, and it stops at 0.001. The
# paper gives no start, so a verdict on its end also judges our choices.
#
# Armijo's search starts afresh at each target refresh, so its β can rise as well.

# %%
show(
    map(beta.path_figures, sources), otherwise="no finished run tuned β by Armijo's search or automatically."
)
