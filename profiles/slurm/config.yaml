# snakemake --profile profiles/slurm. Each job's memory, time and GPU come from its run: see docs/cluster.md.
executor: slurm
jobs: 100
retries: 3  # a retry resumes from the last checkpoint, and asks for more memory and time
max-jobs-per-timespan: 100/10s  # Snakemake wakes once in this time for every job that has ended
slurm-requeue: true  # Snakemake leaves a pre-empted job to Slurm, and waits for it
latency-wait: 60
default-resources:
  mem_mb: 4000
  runtime: 60
  # slurm_account: my-account
  # slurm_partition: my-partition
