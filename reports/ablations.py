# %% [markdown]
# # Ablations

# %%
from emix.compare.remarks import fairness_remarks, power_remarks
from emix.paper.pages import ablations
from emix.reporting import plots
from emix.reporting.display import cautions, show
from emix.reporting.pages import verdicts
from emix.reporting.report import open_report
from emix.reporting.score_tables import effects
from emix.resources import project_file
from emix.results.groups import comparable

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
sources = comparable(report.groups)
show(verdicts.on_page(report, "ablations", "EMIX's parts"))

# %% [markdown]
# ## Where EMIX's lead comes from
#
# EMIX differs from QMIX twice over: it adds the surprise term, and it takes the minimum of two targets.
# TwinQMIX is EMIX with β = 0, so it has the targets without the term.

# %%
tables = [ablations.attribution(groups) for groups in sources]  # each table's .data is a DataFrame
show(tables, otherwise="no task has EMIX, QMIX and EMIX with beta=0 all finished.")

# %% [markdown]
# ## Final scores
#
# Each variant has the name that its study gave it. In `params.yaml`, TwinQMIX is `twin_qmix`.

# %%
tasks = [own for groups in sources for own in ablations.with_parents(groups)]
figures = [plots.final_scores(own) for own in tasks]  # matplotlib figures
show(figures, otherwise="no ablation has finished.")

# %% [markdown]
# ## Learning curves

# %%
show(map(plots.learning_curves, tasks), otherwise="no ablation has finished.")

# %% [markdown]
# ## Each variant against the algorithm that it alters
#
# Holm's correction is made across each variant's tasks, not across the variants.

# %%
for comparisons in map(ablations.against_parents, sources):
    remarks = power_remarks(comparisons) + fairness_remarks(list(comparisons), comparisons)
    show(effects("Effects of the ablations", comparisons), cautions(remarks))
