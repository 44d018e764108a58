import shlex
import subprocess
import sys
from contextlib import contextmanager

from snakemake.settings.types import DeploymentMethod

from emix.errors import EmixError
from emix.sources import PACKAGE_ROOT
from emix.study.runs import LOGS, REPORTS, STUDIES
from emix.study.session import EMIX, Session, emix_command
from emix.study.watch import Watch
from emix.training.identity import RUNS
from emix.training.memory import memory_present


@contextmanager
def plain_errors():
    try:
        yield
    except (EmixError, OSError) as error:
        sys.exit(f"Error: {error}")


def sources(*patterns):
    """Return the package's files that match, as inputs: an edit to one reruns the cheap rules that use it."""
    paths = (path for pattern in patterns for path in PACKAGE_ROOT.glob(f"emix/{pattern}"))
    return sorted(str(path) for path in paths if path.is_file() and "__pycache__" not in path.parts)


USE_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

with plain_errors():
    session = Session(config)
    if workflow.is_main_process:
        session.require_game(USE_CONDA)
        session.write_triggers()
        if edited := session.edited_since():
            print(
                f"==> emix's code has changed since runs of {', '.join(edited)} were trained, and they are kept. If the "
                "change alters results, raise the version in emix/built_in.py or the task's VERSION.",
                file=sys.stderr,
            )

STUDY = session.plan.study
DONE = [f"{run.folder}/done.json" for run in session.runs.values()]
INDEX = f"{REPORTS}/{STUDY}/index.html"
watch = Watch(lambda: session.status().line(workflow.cores if workflow.local_exec else 1))


onstart:
    # With its limit on jobs per second, Snakemake 9.27 wakes once a second for every job that has ever ended.
    # In a long study that costs a whole core, and no option turns it off. --cores and --jobs limit us anyway.
    workflow.scheduler.job_rate_limiter = None
    if workflow.local_exec:
        with plain_errors():
            session.require_machine()
        if "mem_mb" not in workflow.global_resources:
            workflow.register_resource("mem_mb", memory_present() >> 20)
    if session.to_train:
        watch.start()


onsuccess:
    watch.stop()
    print(f"==> {session.status().line()}", file=sys.stderr)
    if unusable := session.unusable_runs():
        sys.exit("\n".join(f"Error: {reason}" for reason in unusable))


onerror:
    watch.stop()
    status = session.status()
    if watch.interrupted:
        print("==> Stopped. The same command resumes.", file=sys.stderr)
    elif session.to_train and not all(outcome.done for _, outcome in status.runs):
        # The report rule needs every run, so a second Snakemake reports on those that there are.
        command = [sys.executable, "-m", "snakemake", "--snakefile", workflow.main_snakefile]
        command += ["--executor", "local", "--cores", "1", "--config", f"study={STUDY}", "partial=true"]
        if subprocess.run(command).returncode == 0:
            print(f"==> {INDEX} reports the finished runs, and names the others.", file=sys.stderr)
    print(*status.failures(), f"==> {status.line()}", sep="\n", file=sys.stderr)
