"""Studies: from params.yaml to a plan of runs, and from the runs to a results table."""
