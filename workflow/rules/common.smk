import shlex
import sys
from contextlib import contextmanager

from snakemake.settings.types import DeploymentMethod

from emix.errors import EmixError
from emix.sources import PACKAGE_ROOT, code_and_data, module_file
from emix.study import resources as job_needs
from emix.study.runs import LOGS, REPORTS
from emix.study.session import EMIX, Session, done_files, emix_command, link_package
from emix.study.watch import Watch, dvc_and_its_shells
from emix.training.identity import RUNS
from emix.training.memory import memory_present


@contextmanager
def plain_errors():
    try:
        yield
    except (EmixError, OSError) as error:
        sys.exit(f"Error: {error}")


def say(text):
    print(f"==> {text}", file=sys.stderr)


def code_of(module, *files):
    """As an input: an edit to anything that the module imports reruns the rule."""
    return lambda wildcards: code_and_data(module_file(module), *files)


def run_of(wildcards):
    try:
        return session.run_named(wildcards.run)
    except EmixError as error:
        raise WorkflowError(str(error))


def on_the_game(wildcards):
    return USE_CONDA and "run" in wildcards.keys() and run_of(wildcards).config.backend == "sc2"


def on_a_gpu(wildcards):
    return run_of(wildcards).config.settings["device"] == "cuda"


def environment_of(wildcards):
    """Only StarCraft II needs an environment of its own. Other jobs stay in Snakemake's, from environment.yml."""
    if on_the_game(wildcards):
        return str(project_file(f"workflow/envs/sc2{'-cuda' * on_a_gpu(wildcards)}.yaml"))


def memory_mb(wildcards, attempt):
    run = run_of(wildcards)
    return job_needs.memory_mb(run.config, session.cost_of(run), attempt, on_cluster=not workflow.local_exec)


def minutes(wildcards, attempt):
    run = run_of(wildcards)
    return job_needs.minutes(run.config, session.cost_of(run), attempt)


def train_options(wildcards):
    is_whole_study_here = workflow.local_exec and set(workflow.dag_settings.targets) <= {"all", "runs"}
    seeds = session.sharing.other_seeds(run_of(wildcards)) if is_whole_study_here else []
    return [f"--other-seed={seed}" for seed in seeds] + ["--tensorboard"] * session.tensorboard


def priority_of(wildcards):
    return session.priority_of(run_of(wildcards))


def runs_added_by(question):
    def runs(wildcards):
        if (look := session.next_look(question)) is not None:
            # Snakemake trains that look's runs, and then calls this again.
            checkpoints.look.get(question=question, look=look)
        return session.added_by(question)

    return runs


CALLERS = dvc_and_its_shells() if workflow.is_main_process else []
USE_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

with plain_errors():
    session = Session(config, workflow.is_main_process)
    if workflow.is_main_process:
        session.require_game(USE_CONDA)
        if edited := session.edited_since():
            say(
                f"emix's code has changed since runs of {', '.join(edited)} were trained, and they are kept. If the "
                "change alters results, raise the version in emix/built_in.py or the task's VERSION."
            )

STUDY, OUT = session.plan.study, session.out
DONE = [*done_files(session.runs.values()), *map(runs_added_by, session.open_questions())]
PAGE = f"{REPORTS}/{STUDY}/index.html"
# The stamps' names hold what params.yaml decides. Snakemake's trigger on params would do the same, but it
# forgets in a clone, and knows nothing of results that DVC has checked out.
INDEX = [PAGE, session.plan_stamp, *[session.fidelity_stamp] * session.measures_fidelity()]
watch = Watch(lambda: session.progress(workflow.cores if workflow.local_exec else 1, is_training=True))


onstart:
    if workflow.local_exec:
        # With its limit on jobs per second, Snakemake 9.27 wakes once a second for every job that has ever ended.
        # In a long study that costs a whole core, and no option turns it off. Here --cores limits us anyway.
        workflow.scheduler.job_rate_limiter = None
        with plain_errors():
            session.require_machine()
        # Snakemake counts a resource only if it has a limit. Every run on a GPU takes the first one that it sees.
        for resource, limit in {"mem_mb": memory_present() >> 20, "gpu": 1}.items():
            if resource not in workflow.global_resources:
                workflow.register_resource(resource, limit)
    for offer in session.offers():
        say(offer)
    if USE_CONDA:
        link_package()
    watch.start(prints=bool(session.to_train), stops_with=CALLERS)


onsuccess:
    watch.stop()
    session.finish()
    say(session.progress())
    for warning in session.unusable_runs("untrained"):
        say(warning)
    if unusable := session.unusable_runs():
        sys.exit("\n".join(f"Error: {reason}" for reason in unusable))
    if session.plan_stamp.exists():
        say(f"The report is {PAGE}")


onerror:
    watch.stop()
    session.finish()
    if watch.interrupted:
        say("Stopped. The same command resumes.")
    elif session.report_the_finished():
        say(f"{PAGE} reports the finished runs, and names the others.")
    print(*session.status().failures(), sep="\n", file=sys.stderr)
    say(session.progress())
