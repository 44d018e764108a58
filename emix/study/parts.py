"""Expand one part of a study into its runs: algorithms × tasks × the points of its sweep × seeds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from emix.built_in import BUILT_IN
from emix.errors import unknown_name
from emix.results.changes import ENTITY_AGENT, ENTITY_SUFFIX, agent_change, as_text
from emix.runs.record import RunConfig
from emix.study.cost import estimate
from emix.study.params import Part, Study, Variant
from emix.study.runs import PlannedRun
from emix.training.algorithms import load_algorithm
from emix.training.config import resolve_run
from emix.training.identity import run_path

DEFAULT_SEEDS = [1, 2, 3, 4, 5]


@dataclass
class PartPlanner:
    variants: Mapping[str, Variant]
    study: Study
    name: str
    part: Part

    def __post_init__(self) -> None:
        self.backend = self.part.backend or self.study.backend or "sim"
        self.protocol = self.part.protocol or self.study.protocol or "fast"
        self.seeds = self.part.seeds or self.study.seeds or DEFAULT_SEEDS
        self.settings_known: set[str] = set()

    def runs(self) -> Iterator[PlannedRun]:
        for task, label in product(self.part.tasks, self.part.algorithms):
            variant = self._variant(label)
            overrides = self._shared_settings(variant.base, task) | variant.set
            for number, values in enumerate(product(*self.part.sweep.values())):
                point = dict(zip(self.part.sweep, values, strict=True))
                config = self._resolve(variant.base, task, overrides | point)
                of_task = {key: value for key, value in point.items() if key.startswith("task.")}
                usual = config if of_task == point else self._resolve(variant.base, task, overrides | of_task)
                # At the value that the algorithm has anyway, a point of a sweep is that algorithm.
                swept = {
                    key: value
                    for key, value in point.items()
                    if config.settings.get(key) != usual.settings.get(key)
                }
                if "agent" not in variant.set:
                    swept |= agent_change(config.settings)
                cost = estimate(config)
                for seed in self._seeds_of_point(number):
                    seeded = config.model_copy(update={"seed": seed})
                    yield PlannedRun(
                        part=self.name,
                        label=label_with(label, swept),
                        base=variant.base,
                        changes={key: config.settings[key] for key in variant.set | swept},
                        task_reference=task,
                        overrides=overrides | point,
                        config=seeded,
                        folder=run_path(seeded),
                        cost=cost,
                    )

    def _seeds_of_point(self, number: int) -> list[int]:
        """Whole thousands are added, which steps over the seeds that are kept for tuning."""
        stride = 1000 * (1 + max(self.seeds) // 1000) if self.part.own_seeds else 0
        return [seed + number * stride for seed in self.seeds]

    def _variant(self, label: str) -> Variant:
        if label in self.variants:
            return self.variants[label]
        if label.endswith(ENTITY_SUFFIX):
            plain = self._variant(label.removesuffix(ENTITY_SUFFIX))
            return Variant(base=plain.base, set=plain.set | ENTITY_AGENT)
        if not is_algorithm(label):
            raise unknown_name("algorithm", label, [*BUILT_IN, *self.variants])
        return Variant(base=label)

    def _shared_settings(self, algorithm: str, task: str) -> dict[str, Any]:
        """Return those settings of the study and the part that `algorithm` has. The narrowest one wins."""
        shared: dict[str, Any] = {}
        for level in (self.study, self.part):
            shared |= level.set | ({"steps": level.steps} if level.steps else {})
            shared |= level.per_task.get(task, {})
        of_task = {key: value for key, value in shared.items() if key.startswith("task.")}
        known = load_algorithm(algorithm).settings_class.model_fields
        self.settings_known.update(known)
        return {key: value for key, value in shared.items() if key in known} | of_task

    def _resolve(self, algorithm: str, task: str, overrides: dict[str, Any]) -> RunConfig:
        # The largest seed is the one that could be out of range.
        seed = max(self._seeds_of_point(prod(map(len, self.part.sweep.values())) - 1))
        return resolve_run(
            algorithm, task, seed=seed, protocol=self.protocol, backend=self.backend, overrides=overrides
        )


def is_algorithm(name: str) -> bool:
    return name in BUILT_IN or ":" in name


def label_with(label: str, settings: Mapping[str, object]) -> str:
    return label + "".join(f"_{key}_{as_text(settings[key])}" for key in sorted(settings))
