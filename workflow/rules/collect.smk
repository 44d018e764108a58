OUT = f"{STUDIES}/{STUDY}"
SCORING = [f"analysis/{name}.py" for name in ("grouping", "names", "results", "summaries")]


rule collect:
    localrule: True
    input:
        runs=DONE,
        plan=str(session.plan_file),
        code=sources("study/collect.py", "study/manifest.py", "tables/*.py", *SCORING),
    output:
        table=f"{OUT}/results.csv.gz",
        manifest=f"{OUT}/manifest.json",
        scores=f"{OUT}/scores.json",
        curves=f"{OUT}/curves.csv",
    params:
        plan=str(session.own_plan_file),
    message:
        "Collecting the results table"
    # Replays of runs that the study no longer has must not reach the report.
    shell:
        "rm -f {OUT:q}/replays/*.html && {EMIX} collect --plan {params.plan:q}"
