"""The text of `emix plan`."""

from emix.analysis.wording import counted, duration
from emix.study.runs import Plan
from emix.study.status import Status, costs_of
from emix.training.memory import memory_present


def describe_plan(plan: Plan, cores: int) -> str:
    costs = costs_of(plan)
    status = Status.read(plan, costs)
    to_train = [costs[run.folder] for run, outcome in status.runs if not outcome.done]

    # A run that several parts ask for counts in the first.
    groups: dict[str, list] = {}
    for run, outcome in status.runs:
        groups.setdefault(run.part, []).append((costs[run.folder], outcome))
    groups["(all)"] = [row for rows in groups.values() for row in rows]
    width = max(map(len, groups))
    lines = [f"Study {plan.study}. {plan.description}".rstrip(), ""]
    lines.append(f"{'part':<{width}}    runs    done  CPU-hours  memory a run      disk")
    for part, rows in groups.items():
        done = sum(outcome.state == "done" for _, outcome in rows)
        hours = sum(cost.cpu_seconds for cost, _ in rows) / 3600
        memory = _size(max(cost.memory_bytes for cost, _ in rows))
        disk = _size(sum(cost.disk_bytes for cost, _ in rows))
        lines.append(f"{part:<{width}}{len(rows):>8,}{done:>8,}{hours:>11,.2f}{memory:>14}{disk:>10}")

    if not to_train:
        return "\n".join([*lines, "", "Every run is done."])
    seconds = [cost.cpu_seconds for cost in to_train]
    largest = sorted(to_train, key=lambda cost: cost.memory_bytes)[-cores:]
    checkpoints = _size(sum(cost.checkpoint_bytes for cost in largest))
    lines += [
        "",
        f"To train: {counted(len(to_train), 'run')}, {sum(seconds) / 3600:,.2f} CPU-hours, "
        f"about {duration(max(sum(seconds) / cores, *seconds))} with {cores} at a time.",
        f"Peak memory: at most {_size(sum(cost.memory_bytes for cost in largest))}. "
        f"This machine has {_size(memory_present())}.",
        f"Checkpoints take up to {checkpoints} more disk meanwhile.",
        "Times are estimates for the simulator on a CPU.",
    ]
    if any(run.config.backend == "sc2" for run in plan.jobs):
        lines.append("The time and memory that StarCraft II itself takes are not included.")
    return "\n".join(lines)


def _size(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"
