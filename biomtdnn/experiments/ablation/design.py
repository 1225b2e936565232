"""Reads a study's config into its targets, and the checked configs of every arm."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field, PositiveInt

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.arms import ArmDesign, ArmList, Question
from biomtdnn.experiments.ablation.record import StudyTarget
from biomtdnn.experiments.ablation.settings import Ablation, NamedArm
from biomtdnn.experiments.ablation.stages import Stages, Values
from biomtdnn.experiments.preflight import TaskReader, preflight
from biomtdnn.settings import Settings, suggestion
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, read_config
from biomtdnn.training.earlier_stages import require_no_overlap
from biomtdnn.training.loop.schedule import Schedule
from biomtdnn.training.setup.task_data import TaskData, deciding_tasks
from biomtdnn.training.setup.train_rows import with_train_rows

log = logging.getLogger(__name__)

_USUAL_SIZES = (200, 1000)


class _StudyKeys(Settings):
    seeds: PositiveInt = 3
    ablate: Ablation = Field(default_factory=Ablation)


@dataclass(frozen=True)
class StageSetup:
    """One stage of an arm at the first seed: its keys, their checked config, and its data."""

    values: Values
    config: TrainConfig
    tasks: list[TaskData]

    @property
    def target(self) -> str:
        return deciding_tasks(self.config, self.tasks)[0].spec.name


@dataclass(frozen=True)
class ArmSetup:
    """An arm that is ready to train."""

    name: str
    design: ArmDesign
    first: StageSetup | None
    last: StageSetup


@dataclass(frozen=True)
class ArmGroup:
    """The arms that may be compared, since they share a target and its training rows."""

    target: StudyTarget
    rows: int
    arms: list[ArmSetup]
    questions: list[Question]

    def id_of(self, name: str) -> str:
        return f"{self.target.name}/{self.rows}/{name}"


class StudyDesign:
    """What a study will train. Making one checks every arm's settings, files and data."""

    def __init__(self, values: Values, origin: str, folder: Path, other_targets: Sequence[str] = ()) -> None:
        """`other_targets` may have settings in the config, though this command leaves them out."""
        own = {key: values[key] for key in _StudyKeys.model_fields if values.get(key) is not None}
        keys = _StudyKeys.parse(own, origin)
        values = {key: value for key, value in values.items() if key not in _StudyKeys.model_fields}
        self.origin, self.folder, self.asked, self.notes = origin, folder, keys.ablate, list[str]()
        self._read, self._without_overlap = TaskReader(), set[tuple[object, ...]]()
        base = Stages.of(values | {"output": str(self.folder)}, origin)
        config = TrainConfig.parse(base.last | {"output": ""}, origin)
        self.seeds = tuple(range(config.seed, config.seed + keys.seeds))
        self.shows_test, self._given_rows = config.evaluate_test, config.train_rows
        if values.get("sweep"):
            self.notes.append("The recipe's sweep is not run: every arm has the last stage's own settings.")
        aimed = [base.aimed_at(task) for task in self.asked.targets] or [base]
        unused = (base.aimed_at(task) for task in other_targets)
        known = (*base.known, *(stages.spec(stages.target) for stages in (*aimed, *unused)))
        targets = {stages.target_name: replace(stages, known=known) for stages in aimed}
        self._require_known_targets([spec.name for spec in known])
        self.groups = [group for stages in targets.values() for group in self._groups(stages)]
        if not self.groups:
            raise BiomtdnnError(
                f"{origin}: this study has no arm.", "Give ablate.tasks a value, such as alone."
            )
        sizes = {group.rows if group.rows < group.target.rows else None for group in self.groups}
        for size in self.asked.by_size.keys() - sizes:
            log.warning("ablate.by_size: no target is trained at the size %s.", size or "all")
        for name in self.asked.arms.keys() - {arm.name for group in self.groups for arm in group.arms}:
            log.warning("ablate.arms: '%s' is for a target or a size that this study does not have.", name)

    def _require_known_targets(self, names: list[str]) -> None:
        named = {f"arms.{name}.targets": arm.targets for name, arm in self.asked.arms.items()}
        for key, given in (named | {"by_target": tuple(self.asked.by_target)}).items():
            for name in sorted(set(given) - set(names)):
                problem = f"ablate.{key}: '{name}' is not a target of this study."
                raise BiomtdnnError(problem, suggestion(name, names))

    def _groups(self, stages: Stages) -> Iterator[ArmGroup]:
        asked, name = self.asked, stages.target_name
        stages = stages.changed(asked.by_target.get(name, {}), f"ablate.by_target.{name}")
        target = self._target(stages)
        for size in self._sizes(target):
            sized = stages.changed(asked.by_size.get(size, {}), f"ablate.by_size.{size or 'all'}")
            named = {key: arm for key, arm in asked.arms.items() if _is_wanted(arm, target, size)}
            listed = ArmList(sized, asked, named)
            if not listed.questions:
                self.notes.append(f"{name} at {size or target.rows:,} rows has no two arms to compare.")
            arms = [self._arm(key, design, size) for key, design in listed.arms.items()]
            _require_same_rows(arms)
            if arms:
                yield ArmGroup(target, size or target.rows, arms, listed.questions)

    def _target(self, stages: Stages) -> StudyTarget:
        config = self._config(stages.keeping(()).settled(None)[1], self.origin)
        [task] = self._read(config)
        spec = task.spec
        if "dev" not in task.splits:
            raise BiomtdnnError(f"A study chooses on dev, and {spec.name} has no labelled dev split.")
        of_arms = filter(None, (arm.set.get("terminology") for arm in self.asked.arms.values()))
        return StudyTarget(
            name=spec.name,
            type=spec.type,
            metric=spec.metrics[0],
            labels=spec.labels,
            rows=len(task.splits["train"].examples),
            splits=tuple(s for s in task.splits if s != "train" and (self.shows_test or "test" not in s)),
            task=stages.target,
            data=config.data,
            location=config.locations.get(spec.name),
            terminology=config.slice_terminology or stages.last.get("terminology") or next(of_arms, None),
            slice_by=config.slice_by,
        )

    def _sizes(self, target: StudyTarget) -> list[int | None]:
        """List the target's sizes, smallest first. None stands for all of its rows."""
        usual = [*(size for size in _USUAL_SIZES if size <= target.rows / 2), None]
        sizes = self.asked.train_rows or ([self._given_rows] if self._given_rows else usual)
        if over := [size for size in sizes if size and size > target.rows]:
            self.notes.append(f"{target.name} has {target.rows:,} rows, which stand in for {min(over):,}.")
        smaller = sorted({size for size in sizes if size and size < target.rows})
        return [*smaller, None] if set(sizes) - set(smaller) else [*smaller]

    def _config(self, values: Values, origin: str) -> TrainConfig:
        return TrainConfig.parse(values | {"output": str(self.folder)}, origin)

    def _arm(self, name: str, design: ArmDesign, size: int | None) -> ArmSetup:
        first, last = design.stages.settled(size)
        origin = f"{self.origin}: the arm '{name}'"
        last |= {"evaluate_test": self.shows_test or self.asked.hold_test}
        config, earlier = self._config(last, origin), None
        if first:
            own = self._config(first, f"{origin}: pretrain")
            earlier = StageSetup(first, own, preflight([own], self._read)[0])
            _require_fitting(config, earlier, origin)
            # Until the first stage has run, the model that it starts from stands in for its own.
            config = config.model_copy(update={"encoder": own.encoder, "init_from": own.init_from})
        [tasks] = preflight([config], self._read)
        if earlier:
            self._require_no_overlap(earlier, StageSetup(last, config, tasks))
        longer = self._least_updates(config, tasks)
        return ArmSetup(
            name, design, earlier, StageSetup(last | longer, config.model_copy(update=longer), tasks)
        )

    def _require_no_overlap(self, first: StageSetup, last: StageSetup) -> None:
        """Hash a first stage's rows once for each target, however many arms start from it."""
        key = (id(first.tasks), first.config.init_from, last.target, last.config.overlap)
        if key not in self._without_overlap:
            following = last.config.model_copy(update={"init_from": str(self.folder / "model")})
            require_no_overlap([(first.config, first.tasks), (following, last.tasks)])
            self._without_overlap.add(key)

    def _least_updates(self, config: TrainConfig, tasks: list[TaskData]) -> dict[str, int]:
        """Lengthen a short run to `min_updates`, and score it on dev no more often than before."""
        least = self.asked.min_updates
        if not (least and config.updates_weights and config.kind.trains_by_gradient):
            return {}
        plan = Schedule({task.spec.name: len(task.units) for task in with_train_rows(config, tasks)}, config)
        evaluations = math.ceil(plan.steps / plan.steps_between_evaluations)
        return (
            {"max_steps": least, "eval_steps": math.ceil(least / evaluations)} if plan.steps < least else {}
        )


def read_design(config: str, overrides: Sequence[str], output: Path | None) -> StudyDesign:
    """Read a config as `ablate` is given it. The output of one that is not a study's is left to `train`."""
    written, typed = read_config(config), parse_overrides(overrides)
    values = merge(written, typed)
    if not (output or values.get("output")):
        raise BiomtdnnError(f"{config} names no output.", "Give --output FOLDER.")
    ending = "" if "ablate" in written or "output" in typed else "-ablation"
    folder = output or Path(f"{Path(str(values['output']))}{ending}")
    in_the_file = _StudyKeys.parse({"ablate": written.get("ablate") or {}}, config).ablate
    return StudyDesign(values, config, folder.expanduser(), in_the_file.targets)


def _is_wanted(arm: NamedArm, target: StudyTarget, size: int | None) -> bool:
    sizes = [one if one and one < target.rows else None for one in arm.train_rows]
    return target.name in (arm.targets or [target.name]) and size in (sizes or [size])


def _require_same_rows(arms: list[ArmSetup]) -> None:
    """Refuse arms whose scores could not be paired example by example."""

    def scored(arm: ArmSetup) -> dict[str, str]:
        [task] = deciding_tasks(arm.last.config, arm.last.tasks)
        return {name: split.fingerprint for name, split in task.splits.items() if name != "train"}

    for arm in arms:
        if scored(arm) != scored(arms[0]):
            problem = (
                f"The arm '{arm.name}' is scored on other rows of {arm.last.target} than '{arms[0].name}'."
            )
            raise BiomtdnnError(problem, "Give every arm the same data.")


def _require_fitting(last: TrainConfig, first: StageSetup, origin: str) -> None:
    """Refuse a last stage that could not start from the first one's model."""
    own, heads = first.config, [task.spec.name for task in first.tasks]
    if last.encoder and not own.init_from and Path(last.encoder) != Path(own.stock_encoder):
        problem = f"{origin}: encoder is {last.encoder}, but its first stage has {own.stock_encoder}."
        raise BiomtdnnError(problem, "Set pretrain.encoder instead.")
    if last.inherit_head not in ("auto", None, *heads) and not own.keep_heads:
        problem = f"{origin}: inherit_head: the first stage has no head '{last.inherit_head}'."
        raise BiomtdnnError(problem, f"It has: {', '.join(heads)}.")
