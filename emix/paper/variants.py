"""Which variants of EMIX and SMiRL-QMIX are the paper's experiments, by the settings that they change."""

import re
from collections.abc import Mapping
from pathlib import Path

from emix.compare.papers import papers

(READINGS,) = (paper.readings for paper in papers() if paper.folder == Path(__file__).parent)
PAPER_BETA = 0.01
BETA_KEYS = {"beta", "beta_tuning"}
ABLATION_KEYS = {
    "emix": {"target_mixers", "surprise_frozen", "surprise_lr", "surprise_output", "soft_target"},
    "smirl_qmix": {"smirl_formula"},
}


def printed_as(algorithm: str) -> str:
    """Return its name in the paper's tables, whose one figure for EMIX stands beside every reading."""
    return "emix" if algorithm in READINGS else algorithm


def number_in(changes: Mapping[str, str], key: str) -> float | None:
    """Return a changed setting that is a plain decimal number, else None."""
    value = changes.get(key, "")
    is_decimal = re.fullmatch(r"([0-9]{1,20}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", value)
    return float(value) if is_decimal else None


def page_of(base: str, changes: Mapping[str, str]) -> str:
    """Say which page a variant belongs on. With any other change it has none, and stands beside the rest."""
    if not changes or base not in ABLATION_KEYS:
        return ""
    keys = set(changes)
    if base == "emix" and "beta" in keys:
        beta = number_in(changes, "beta")
        if beta is None:
            return ""
        if beta == 0:
            keys.remove("beta")
    if keys <= ABLATION_KEYS[base]:
        return "ablations"
    return "beta" if base == "emix" and keys <= BETA_KEYS else ""
