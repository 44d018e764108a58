"""From a results table to scores, statistics, verdicts and pages. Nothing here imports torch or numba."""

from emix.analysis.summaries import final_scores, mean_curves

__all__ = ["final_scores", "mean_curves"]
