"""Holds an arm's settings for its two stages, and turns them into configs that `biomtdnn train` takes."""

import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from biomtdnn.data.task_spec import UNLABELLED, TaskSpec
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.recipes import is_recipe, parse_recipe
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, resolve_stages, with_dotted_keys

Values = dict[str, Any]  # a config's keys, before they are checked

TARGET = "TARGET"  # in a list of tasks, it stands for the target
_START = ("encoder", "init_from")
# A last stage takes these from the model of its first, so it must be told them when it has none.
_INHERITED = (*_START, "adapter", "pair_head", "word_vectors", "max_words", "hidden_size")
_SET_BY_THE_STUDY = {"output", "seed", "target", "train_rows", "evaluate_test", "name"}


@dataclass(frozen=True)
class Stages:
    """The settings of a first stage, which is left out if it has no tasks, and of a last."""

    first: Values
    last: Values
    spec: Callable[[str], TaskSpec]  # of an entry of `tasks`
    target: str = ""  # an entry of the last stage's tasks
    known: tuple[TaskSpec, ...] = ()  # the study's tasks, whose keys go from a stage that lacks them

    @classmethod
    def of(cls, values: Values, origin: str | Path) -> Self:
        """Split a config or a recipe. Its target is the task that `target` names, or else the first."""
        first, last = {}, values
        if is_recipe(values):
            recipe = parse_recipe(values | {"sweep": None}, origin)
            first, last = (
                recipe.pretrain or {},
                recipe.finetune | ({"init_from": None} if recipe.pretrain else {}),
            )
        config = TrainConfig.parse(last | {"output": ""}, origin)
        stages = cls(_with_listed_tasks(first), _with_listed_tasks(last), functools.cache(load_task))
        named = [entry for entry in config.tasks if config.target in (entry, stages.spec(entry).name)]
        if config.target not in (None, "auto") and not named:
            raise BiomtdnnError(f"{origin}: target: '{config.target}' is not among the last stage's tasks.")
        specs = tuple(map(stages.spec, stages.first["tasks"] + stages.last["tasks"]))
        return replace(stages, target=(named or config.tasks)[0], known=specs)

    @property
    def target_name(self) -> str:
        return self.spec(self.target).name

    @property
    def others(self) -> tuple[str, ...]:
        """The names of the tasks besides the target, in either stage."""
        names = (self.spec(entry).name for entry in self.first["tasks"] + self.last["tasks"])
        return tuple(name for name in dict.fromkeys(names) if name != self.target_name)

    def aimed_at(self, task: str) -> Self:
        """Make `task` the target. Unless the last stage has it, it takes the present target's place."""
        entries = {self.spec(entry).name: entry for entry in self.first["tasks"] + self.last["tasks"]}
        target, tasks = entries.get(task) or entries.get(self.spec(task).name, task), self.last["tasks"]
        if target not in tasks:
            tasks = [target if entry == self.target else entry for entry in tasks]
        return replace(self, last=self.last | {"tasks": tasks}, target=target)

    def keeping(self, others: Collection[str]) -> Self:
        """Leave out the other tasks but these. A first stage that would hold only the target goes too."""
        wanted = {*others, self.target_name}
        first, last = (
            [entry for entry in stage["tasks"] if self.spec(entry).name in wanted]
            for stage in (self.first, self.last)
        )
        first = first if any(self.spec(entry).name in others for entry in first) else []
        lost_heads = [self.spec(entry).name for entry in self.first["tasks"] if entry not in first]
        head = {"inherit_head": "auto"} if self.last.get("inherit_head") in lost_heads else {}
        return replace(self, first=self.first | {"tasks": first}, last=self.last | {"tasks": last} | head)

    def knowing(self, terminology: str | None, method: str | None = None, shuffled: bool = False) -> Self:
        """Set the knowledge of the last stage, and of the first if the config gives that a terminology."""
        knowledge = {"shuffled": shuffled} | ({"method": method} if method else {})
        change = (
            {"terminology": terminology, "knowledge": knowledge} if terminology else {"terminology": None}
        )
        first = merge(self.first, change) if self.first.get("terminology") else self.first
        return replace(self, first=first, last=merge(self.last, change))

    def changed(self, changes: Mapping[str, Any], origin: str) -> Self:
        """Apply settings, which are for the last stage unless they are under `pretrain`."""
        own = resolve_stages(with_dotted_keys({}, changes))
        for name in ("pretrain", "finetune"):
            if not isinstance(own.get(name), dict | None):
                raise BiomtdnnError(f"{origin}: {name} must name a config, or hold keys.")
        first, last = own.pop("pretrain", {}), _over_its_base(own.pop("finetune", None) or {})
        first, last = {"tasks": []} if first is None else _over_its_base(first), merge(last, own)
        for key in own.keys() & _SET_BY_THE_STUDY:
            raise BiomtdnnError(f"{origin}: {key} cannot be set here, as the study sets it for each run.")
        if last.get("init_from"):  # as in a recipe, it takes the first stage's place
            first["tasks"] = []
        first, last = (
            _with_listed_tasks(merge(old, new), self.target)
            for old, new in ((self.first, first), (self.last, last))
        )
        if self.target_name not in (self.spec(entry).name for entry in last["tasks"]):
            raise BiomtdnnError(f"{origin}: tasks must include the target.", f"Write it as {TARGET}.")
        return replace(self, first=first, last=last)

    def settled(self, rows: int | None) -> tuple[Values | None, Values]:
        """Give each stage's keys, but for its output and the last one's `init_from` if it has a first."""
        first, last = ({k: v for k, v in one.items() if k != "output"} for one in (self.first, self.last))
        locations = merge(first.get("locations") or {}, last.get("locations") or {})
        if checker := merge(first.get("checker") or {}, last.get("checker") or {}):
            last["checker"] = checker
        heads = [self.spec(entry).name for entry in first["tasks"]]
        if not heads:
            inherited = {} if last.get("init_from") else {k: first[k] for k in _INHERITED if first.get(k)}
            last |= {key: value for key, value in inherited.items() if not last.get(key)}
            return None, self._fitted(last, locations, rows)
        if not any(first.get(key) for key in _START):
            first |= {key: last[key] for key in _START if last.get(key)}
        last = {key: value for key, value in last.items() if key != "init_from"}
        first = self._fitted(first, locations, rows if self.target_name in heads else None)
        return first | {"evaluate_test": False}, self._fitted(last, locations, rows)

    def _fitted(self, stage: Values, locations: Values, rows: int | None) -> Values:
        """Aim a stage at the target, and drop its keys that are about tasks which it does not have."""
        specs = [self.spec(entry) for entry in stage["tasks"]]
        gone = _names_in(self.known) - _names_in(specs)

        def narrowed(keys: Any) -> Any:
            return {k: v for k, v in keys.items() if k not in gone} if isinstance(keys, dict) else keys

        stage = stage | ({"locations": locations} if locations else {})
        for key in stage.keys() & {"locations", "task_weights", "target_weights", "class_weights"}:
            stage[key] = narrowed(stage[key])
        if isinstance(mixing := stage.get("mixing"), dict) and mixing.get("caps"):
            stage["mixing"] = mixing | {"caps": narrowed(mixing["caps"])}
        if UNLABELLED in gone:
            stage.pop("teacher", None)
        stage = {key: value for key, value in stage.items() if key not in ("target", "train_rows")}
        is_aimed = self.target_name in (spec.name for spec in specs)
        return (
            stage
            | ({"target": self.target_name if is_aimed else None} if len(specs) > 1 else {})
            | ({"train_rows": rows} if rows else {})
        )


def _names_in(specs: Collection[TaskSpec]) -> set[str]:
    """Collect what a config's keys may name of these tasks."""
    return {name for spec in specs for name in (spec.name, *spec.labels, *spec.targets, *spec.splits)}


def _over_its_base(stage: Values) -> Values:
    return merge(stage.get("base") or {}, {key: value for key, value in stage.items() if key != "base"})


def _with_listed_tasks(stage: Values, target: str = TARGET) -> Values:
    tasks = stage.get("tasks") and TrainConfig.parse({"output": "", "tasks": stage["tasks"]}, "").tasks
    return stage | {"tasks": [target if entry == TARGET else entry for entry in tasks or ()]}
