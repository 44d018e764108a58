REPLAYS = [f"{OUT}/replays/{task}.html" for task in outputs.replayed()]
NOTEBOOKS = sorted(project_file("reports").glob("*.py"))
MAIN_PAGES = "index", "success", "significance", "aggregates"  # of any study, for `snakemake --report`
PAPERS = [path for paper in PACKAGE_ROOT.glob("emix/*/paper.yaml") for path in paper.parent.rglob("*.py")]


rule fidelity:
    localrule: True
    input:
        code_of("emix.fidelity.measure"),
    output:
        measurement=f"{OUT}/fidelity.json",
        stamp=touch(outputs.fidelity_stamp),
    log:
        f"{LOGS}/{STUDY}.fidelity.log",
    params:
        emix=jobs.EMIX,
        arguments=outputs.fidelity_arguments,
        folder=OUT,
    message:
        "Measuring the simulator against StarCraft II"
    conda:
        environment_of
    shell:
        "rm -f {params.folder:q}/.fidelity-* && "
        "{params.emix} fidelity {params.arguments:q} --out {output.measurement:q} >{log:q} 2>&1"


rule replay:
    localrule: True
    input:
        rules.collect.output.manifest,
        code_of("emix.replay.page", module_file("emix.study.replays")),
    output:
        f"{OUT}/replays/{{task}}.html",
    log:
        f"{LOGS}/{STUDY}.replay.{{task}}.log",
    params:
        emix=jobs.EMIX,
        study=OUT,
    message:
        "Recording a replay of {wildcards.task}"
    conda:
        environment_of
    shell:
        "{params.emix} replay {params.study:q} --task {wildcards.task:q} --trust --or-empty "
        "--out {output:q} >{log:q} 2>&1"


rule report:
    localrule: True
    input:
        rules.collect.output,
        REPLAYS,
        [*NOTEBOOKS, *call.plan.notebooks],
        code_of("emix.reporting.site", *NOTEBOOKS, *PAPERS),
    output:
        [report(f"{REPORTS}/{STUDY}/{page}.html", category="Pages") for page in MAIN_PAGES],
    log:
        f"{LOGS}/{STUDY}.report.log",
    params:
        emix=jobs.EMIX,
        arguments=outputs.report_arguments,
        notebooks=[word for path in call.plan.notebooks for word in ("--notebook", path)],
        replays=["--replays", f"{OUT}/replays"] if REPLAYS else [],
    message:
        "Rendering the reports"
    conda:
        environment_of
    shell:
        "{params.emix} report {params.arguments:q} {params.notebooks:q} {params.replays:q} >{log:q} 2>&1"
