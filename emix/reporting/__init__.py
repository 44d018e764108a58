"""Pages, plots and downloads. Nothing here knows a particular algorithm or paper."""
