REPLAYED = session.replayed()
REPLAYS = [f"{OUT}/replays/{task}.html" for task in REPLAYED]
FIDELITY = [f"{OUT}/fidelity.json"] if session.measures_fidelity() else []


rule fidelity:
    localrule: True
    input:
        options=str(session.fidelity_file),
        code=sources("fidelity/**/*", "envs/battle/**/*"),
    output:
        f"{OUT}/fidelity.json",
    params:
        arguments=shlex.join(session.fidelity_arguments()),
    message:
        "Measuring the simulator against StarCraft II"
    shell:
        "{EMIX} fidelity {params.arguments} --out {output:q}"


rule replay:
    localrule: True
    input:
        manifest=rules.collect.output.manifest,
        code=sources("replay/**/*"),
    output:
        f"{OUT}/replays/{{task}}.html",
    params:
        run=lambda wildcards: str(REPLAYED[wildcards.task].folder),
    message:
        "Recording a replay of {wildcards.task}"
    shell:
        "{EMIX} replay {params.run:q} --out {output:q}"


rule report:
    localrule: True
    input:
        table=rules.collect.output.table,
        manifest=rules.collect.output.manifest,
        fidelity=FIDELITY,
        replays=REPLAYS,
        notebooks=sorted(str(path) for path in project_file("reports").iterdir() if path.is_file()),
        code=sources("analysis/**/*", "tables/*.py"),
    output:
        INDEX,
    params:
        out=f"{REPORTS}/{STUDY}",
        fidelity=["--fidelity", *FIDELITY] if FIDELITY else [],
        replays=["--replays", f"{OUT}/replays"] if REPLAYS else [],
    message:
        "Rendering the reports"
    shell:
        "{EMIX} report {input.table:q} --out {params.out:q} {params.fidelity:q} {params.replays:q}"
