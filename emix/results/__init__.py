"""The results table, and its runs sorted into groups. Nothing here imports torch or numba."""
