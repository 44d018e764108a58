"""The tables and figures of the notebooks of the same names in reports/."""
