"""The energy operator Φ = log Σ exp V over agents. Agents are on the last axis."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from emix.stats.curves import Floats


def energy(values: Floats) -> Floats:
    return logsumexp(values, axis=-1)


def expansion(first: Floats, second: Floats) -> Floats:
    """Return |Φ(V₁) - Φ(V₂)| / max |V₁ - V₂|. A contraction keeps this below some constant under 1."""
    return np.abs(energy(first) - energy(second)) / np.abs(first - second).max(axis=-1)


def log_product_of_sums(values: Floats) -> float:
    """Return equation 21's log Π over steps of Σ over agents of exp V, for V [steps, agents]."""
    return float(energy(values).sum())


def log_sum_of_products(values: Floats) -> float:
    """Return equation 22's log Σ over agents of Π over steps of exp V."""
    return float(energy(values.sum(axis=0)))


def conjugate(x: Floats) -> float:
    """Return the Legendre transform max over V of x·V - Φ(V), by search and not by its formula."""
    result = minimize(lambda v: energy(v) - x @ v, np.zeros_like(x), jac=lambda v: softmax(v) - x, tol=1e-9)
    return -float(result.fun)


def soft_mixing_gap(q: Floats, mix: Callable[[Floats], Floats]) -> float:
    """Return the soft value over joint actions less the mix of each agent's own, for Q [agents, actions]."""
    joint = np.stack(np.meshgrid(*q, indexing="ij"), axis=-1)
    return float(logsumexp(mix(joint)) - mix(logsumexp(q, axis=1)))
