def run_of(wildcards):
    if wildcards.run not in session.runs:
        raise WorkflowError(f"The study {STUDY} has no run {wildcards.run}. Have params.yaml or the code changed?")
    return session.runs[wildcards.run]


def needs_game_environment(wildcards):
    return USE_CONDA and run_of(wildcards).config.backend == "sc2"


# A run's folder is named after its settings and its code, so the rule needs no inputs. Only done.json is
# declared, because Snakemake deletes the outputs of a failed job, and the checkpoints must stay.
rule train:
    output:
        f"{RUNS}/{{run}}/done.json",
    log:
        f"{LOGS}/{{run}}.log",
    params:
        emix=lambda wildcards: emix_command(needs_game_environment(wildcards)),
        arguments=lambda wildcards: shlex.join(run_of(wildcards).train_arguments()),
        title=lambda wildcards: run_of(wildcards).title,
    message:
        "Training {params.title}"
    # Longest first, so that no core idles at the end.
    priority: lambda wildcards: round(session.costs[run_of(wildcards).folder].cpu_seconds)
    resources:
        mem_mb=lambda wildcards, attempt: session.memory_mb(run_of(wildcards), attempt, not workflow.local_exec),
        runtime=lambda wildcards, attempt: session.minutes(run_of(wildcards), attempt),
        gpu=lambda wildcards: int(run_of(wildcards).config.settings["device"] == "cuda"),
    conda:
        lambda wildcards: str(project_file("workflow/envs/sc2.yaml")) if needs_game_environment(wildcards) else None
    # --wait: a job can outlive a killed Snakemake, and still hold the folder.
    shell:
        "{params.emix} train {params.arguments} --wait >{log:q} 2>&1"
