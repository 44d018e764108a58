# %% [markdown]
# # Stress tests

# %%
from emix.paper.pages import stress
from emix.reporting import plots
from emix.reporting.display import show
from emix.reporting.pages import success, verdicts
from emix.reporting.report import open_report
from emix.resources import project_file
from emix.results.groups import comparable, scored
from emix.results.names import prey_count

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # those of `emix report`: baseline, fidelity, replays, at_step

# %%
report = open_report(paths, **options)
show(verdicts.on_page(report, "stress", "predator-prey"))

# %% [markdown]
# ## Predator-prey
#
# The paper raises the number of opponents from 3 to 20, and reports that QMIX's return falls steadily while
# EMIX's falls less and stays positive. **Its rules are not public, so ours are a stand-in**, and our returns
# cannot be set beside its figure. Here it takes two predators to catch a prey, and one that comes near alone
# is penalised. The built-in studies share one total reward among the prey, so more prey bring more penalties
# and no more to gain. Those rules were chosen so that QMIX's return falls, which is therefore the premise of
# this test and no verdict on the paper. A study may also pay for each prey, and then returns rise.

# %%
prey = [group for group in scored(report.compared) if prey_count(group.task)]
for groups in comparable(prey):
    figures = stress.against_prey(groups), success.curves(groups)
    show(stress.premise(groups), figures, success.scores(report, groups))
if not prey:
    show(otherwise="no run has finished on predator_prey_easy or predator_prey_<n>.")

# %% [markdown]
# ## Stag hunt
#
# The paper has no such test. Two hunters must choose to catch at once, and one that tries alone is penalised.
# A learner that never tries earns 0, which is the trap. OW-QMIX and QTRAN were designed to escape it, so
# they show whether the steps suffice.

# %%
hunts = comparable(group for group in scored(report.compared) if group.task == "stag_hunt")
shown = [(plots.learning_curves(own), plots.final_scores(own), success.scores(report, own)) for own in hunts]
show(shown, otherwise="no run has finished on stag_hunt.")
