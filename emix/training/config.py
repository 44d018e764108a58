"""Resolve what the user asked for into a complete, checked `RunConfig`."""

import inspect
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from emix.envs.protocol import require_entities
from emix.envs.tasks import Task, find_task, map_names
from emix.errors import EmixError, unknown_name
from emix.files import read_yaml
from emix.runs.record import MAX_SEED, RunConfig
from emix.schema import parse
from emix.training.algorithms import load_algorithm, split_reference

PROTOCOLS: dict[str, Any] = read_yaml(Path(__file__).with_name("protocols.yaml"))
DEFAULT_TESTS = 20
# A protocol's counts of episodes suit episodes up to this long, and runs that hold at least this many.
LONGEST_EPISODE = 200
FEWEST_EPISODES = 32 * DEFAULT_TESTS  # a rollout before each evaluation
BATTLE_SHARE = 0.5  # of its time limit, which few battles reach


def resolve_run(
    algorithm: str,
    task: str,
    *,
    seed: int,
    protocol: str,
    backend: str = "sim",
    steps: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    begun: RunConfig | None = None,
) -> RunConfig:
    """Layer the defaults, the protocol, its entries for the task, a class's own defaults and `overrides`.

    `begun` is the run in the folder. If an earlier protocol made it, its settings replace all defaults.
    If it has the defaults that an earlier release gave it, it keeps them.
    """
    split_reference(algorithm)
    if protocol not in PROTOCOLS:
        raise unknown_name("protocol", protocol, PROTOCOLS)
    if not 0 <= seed <= MAX_SEED:
        raise EmixError(f"The seed should be from 0 to {MAX_SEED}, not {seed}.")
    own = dict(overrides or {})
    options = {key.removeprefix("task."): own.pop(key) for key in list(own) if key.startswith("task.")}
    if steps is not None and own.setdefault("steps", steps) != steps:
        raise EmixError(f"steps is given twice, as {steps} and as {own['steps']}. Keep one.")
    found = (
        _built_in_map(task, backend)
        if task in _map_names() and not options
        else find_task(task, backend, options)
    )

    settings_class = load_algorithm(algorithm).settings_class
    held = _own_defaults(settings_class)
    agent = own.get("agent", settings_class.model_fields["agent"].default)
    offered = _from_protocol(PROTOCOLS[protocol], settings_class.groups, found, agent)
    values = {key: value for key, value in offered.items() if key not in held}
    stored = begun.settings if begun and (begun.algorithm, begun.protocol) == (algorithm, protocol) else {}
    if is_outdated := stored and stored.get("protocol_version") != offered.get("protocol_version", 1):
        values = dict(stored)
    if own.get("protocol_version", version := values.get("protocol_version", 1)) != version:
        raise EmixError(f"protocol_version is {version} here, and cannot be chosen. Leave it out.")
    defaults = values.keys() - own
    values |= own
    source = f"Settings of {algorithm}"
    if "test_interval" not in {*values, *held}:
        budget = parse(settings_class, values, source).steps
        values["test_interval"] = -(-budget // DEFAULT_TESTS)
    settings = parse(settings_class, values, source).model_dump(mode="json")
    if settings["agent"] == "entity":
        require_entities(found.spec(), found.name)

    def of_groups(table: str) -> dict[str, Any]:
        entries = (PROTOCOLS[protocol].get(table, {}).get(group, {}) for group in settings_class.groups)
        return {key: value for entry in entries for key, value in entry.items() if key in defaults}

    earlier = {key: settings[key] for key in of_groups("least_counts")} | of_groups("earlier")
    if is_outdated or (stored and earlier.items() <= stored.items()):
        settings |= {key: stored[key] for key in earlier}
    elif least := of_groups("least_counts"):
        settings |= _fitted_counts(settings, least, found)
    record = {"algorithm": algorithm, "task": found, "backend": found.backend, "protocol": protocol}
    return parse(RunConfig, record | {"seed": seed, "settings": settings}, source)


def _from_protocol(
    protocol: Mapping[str, Any], groups: Sequence[str], task: Task, agent: object
) -> dict[str, Any]:
    def for_task(entries: Mapping[str, Any]) -> dict[str, Any]:
        return entries.get(task.base_name, entries.get(task.family, {}))

    applies = {"groups": True, "groups_on_battles": task.is_battle, "groups_with_entities": agent == "entity"}
    values: dict[str, Any] = {}
    for group in groups:
        for table in filter(applies.get, applies):
            values |= protocol.get(table, {}).get(group, {})
        values |= for_task(protocol.get("groups_by_task", {}).get(group, {}))
    return values | for_task(protocol.get("tasks", {}))


def _fitted_counts(asked: Mapping[str, Any], least: Mapping[str, int], task: Task) -> dict[str, int]:
    """Halve the settings named in `least` until they suit the length of the episodes and of the run."""
    length = task.spec().episode_limit * (BATTLE_SHARE if task.is_battle else 1)
    excess = max(1, length / LONGEST_EPISODE, length * FEWEST_EPISODES / asked["steps"])
    divisor = 2 ** math.ceil(math.log2(excess))
    counts = {key: max(least[key], asked[key] // divisor) for key in least}
    if "buffer_size" in counts:
        counts["buffer_size"] = max(counts["buffer_size"], counts.get("batch_size", asked["batch_size"]))
    return counts


@cache
def _own_defaults(settings_class: type) -> set[str]:
    """Return the inherited settings that the class, or one of its bases, declares anew."""
    declared = Counter(name for base in settings_class.__mro__ for name in inspect.get_annotations(base))
    return {name for name, count in declared.items() if count > 1}


_map_names = cache(map_names)


@cache
def _built_in_map(name: str, backend: str) -> Task:
    """A study asks for the same map hundreds of times."""
    return find_task(name, backend)
