# params.yaml -> one job per run -> results table -> reports. docs/studies.md is the manual.
import sys

from snakemake.utils import min_version

min_version("9.27")

try:
    from emix.resources import project_file
    import emix.study.params
except ModuleNotFoundError as error:
    sys.exit(f"Error: this Python lacks {error.name}. Use `bash run.sh snakemake ...`, or install emix here.")


include: project_file("workflow/rules/common.smk")
include: project_file("workflow/rules/train.smk")
include: project_file("workflow/rules/collect.smk")
include: project_file("workflow/rules/report.smk")


rule all:
    default_target: True
    input:
        DONE,
        INDEX,


rule runs:
    input:
        DONE,


# It trains nothing, so that a paused study can be published.
rule conditions:
    input:
        call.targets.evaluation(run for run in call.to_evaluate if not run.is_to_train),
