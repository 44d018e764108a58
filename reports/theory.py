# %% [markdown]
# # The appendix, checked numerically

# %%
from emix.paper.pages import theory
from emix.paper.theory import checks
from emix.reporting.display import show
from emix.reporting.pages import verdicts
from emix.resources import project_file

# %% tags=["parameters"]
paths = [project_file("published/survey")]
options = {}  # this page reads no runs

# %%
show(verdicts.tally("statements that we checked", [check.verdict for check in checks.all_checks()]))

# %% [markdown]
# This page uses no training runs. It takes each statement as printed, and computes it on problems small
# enough to solve exactly. Φ(V) = log Σ exp Vᵃ is the energy operator, with the sum over agents, and E = Φ′ −
# Φ is the energy ratio. A flaw in a proof does not show that the method fails in practice.

# %% [markdown]
# ## Theorem 1: contraction
#
# A contraction shrinks every distance by a factor below 1. Equations 9 and 10 show a factor of 1, which is a
# non-expansion, and no better one exists: Φ(V + c) = Φ(V) + c. Equation 31 later takes the factor to be γ.

# %%
show(verdicts.of_check(checks.contraction()))

# %% [markdown]
# ## Theorem 2: equilibrium
#
# The proof first shows that E = ζ when every agent's value rises by ζ.

# %%
show(verdicts.of_check(checks.uniform_shift()))

# %% [markdown]
# It then takes for granted that an optimal policy has the least ζ. That is a definition if "optimal" means
# least surprising. If it means the highest return, or the highest value under EMIX's target, one choice
# between two final states tests it. The target *adds* βE, so for given surprise values it prefers the step on
# which they rise.

# %%
show(verdicts.of_check(checks.least_surprise()))

# %% [markdown]
# Whether E settles near 0 in training is a matter for the [runs](surprise.html).
#
# ## Theorem 3: soft Q-learning
#
# Put logsumexp in place of the maximum, give every state the same Φ, and iterate EMIX's target to its fixed
# point. Soft Q-learning's solution is the one whose soft value equals its own policy's return plus entropy,
# which a linear solve gives independently.

# %%
show(verdicts.of_check(checks.soft_q_learning()))

# %% [markdown]
# The theorem sums over joint actions. The `soft_target` ablation sums over each agent's actions and then
# mixes, which is exact for a plain sum.

# %%
show(theory.soft_mixing())

# %% [markdown]
# ## Appendix C: convergence
#
# The analysis follows V ← BV + βΦ, with B the Bellman operator. It assumes that B contracts by γ in the
# 2-norm, where the known result is for the maximum norm.

# %%
show(verdicts.of_check(checks.bellman_in_two_norm()))

# %% [markdown]
# From equation 21 to 22, a product of sums becomes a sum of products. That drops every cross term, so with
# two or more agents and steps the second is strictly smaller, and no upper bound either.

# %%
show(verdicts.of_check(checks.product_of_sums()))

# %% [markdown]
# Equation 33 bounds the error by γᵏ(√r + √(r|S|/(1 − γ))) + β(γ Σ RMSE + ζ), with r the largest reward. Our
# surprise values are exact, so the RMSE is 0. The text calls ζ a constant, while equation 31 makes it the
# energy of k steps' summed values; we try both, taking one step's ‖Φ‖₂ as the constant. The first term
# ignores where V starts, though the error from V = 0 can be r√|S|/(1 − γ). The second, with a constant ζ,
# ignores that βΦ is collected at every step.

# %%
show(verdicts.of_check(checks.printed_bound()), theory.convergence_figures(), theory.convergence_table())

# %% [markdown]
# The conclusion survives with another bound. Each step shrinks the largest error by γ and adds at most β‖Φ‖∞,
# so the floor is at most β‖Φ‖∞/(1 − γ). In the figures the error dips where V passes V* on its way to that
# floor.

# %%
show(verdicts.of_check(checks.geometric_decay()))

# %% [markdown]
# ## Appendix E.4: the Legendre dual
#
# The conjugate of Φ at x is the maximum over V of x·V − Φ(V), which we find by search. In closed form it is Σ
# x log x at x = softmax(V): the *negative* entropy.

# %%
show(verdicts.of_check(checks.legendre_dual()))
