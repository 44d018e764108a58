# Snakemake reads this on every call. With it, the command that was interrupted is the command that resumes.
rerun-triggers: [mtime]  # a run's settings and code are in its folder's name
rerun-incomplete: true
nolock: true  # each run locks its own folder, and a killed Snakemake would leave its lock behind
keep-going: true
scheduler: greedy
show-failed-logs: true
quiet: [host, reason]
