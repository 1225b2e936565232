"""Lists the arms of one target at one size, names each by what differs, and pairs them into questions."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.record import ContrastKind
from biomtdnn.experiments.ablation.settings import ALL, Ablation, NamedArm
from biomtdnn.experiments.ablation.stages import Stages
from biomtdnn.models.specs import method_name, method_settings, require_method
from biomtdnn.settings import suggestion
from biomtdnn.training.config_files import with_dotted_keys

ALONE, SHUFFLED = "alone", " (shuffled)"

_Tasks = tuple[str, ...]


@dataclass(frozen=True)
class ArmDesign:
    """An arm's settings, and those of them that the researcher gave it by name."""

    stages: Stages
    own: dict[str, Any] = field(default_factory=dict)


class Question(NamedTuple):
    """What the difference between two arms, given by name, says."""

    kind: ContrastKind
    text: str
    arm: str
    against: str
    task: str | None = None


class ArmList:
    """The arms of one target at one size, simplest first, and the questions that they answer."""

    def __init__(self, base: Stages, asked: Ablation, named: dict[str, NamedArm]) -> None:
        self.arms: dict[str, ArmDesign] = {}
        self.questions: list[Question] = []
        self._base, self._asked, self._others = base, asked, base.others
        self._terminology = base.last.get("terminology")
        methods = self._methods()
        sets, hosts = (self._task_sets(key) for key in ("tasks", "knowledge_with"))
        usual = [*self._expand("each"), *self._expand("all-but-one"), (), self._others, *sets, *hosts]
        # A named arm may build on, or be compared with, one that the study does not otherwise train.
        self._possible = {
            self._name(kept, method): ArmDesign(
                base.keeping(kept).knowing(method and self._terminology, method)
            )
            for kept in usual
            for method in (None, *self._usable_methods())
        }
        sets = list(dict.fromkeys(sets + (hosts if methods else [])))
        for kept in sets:
            self._add(self._name(kept))
        self._ask_about_tasks(sets)
        for kept, method in ((kept, method) for kept in hosts for method in methods):
            name, plain = self._add(self._name(kept, method)), self._name(kept)
            text = f"Does the knowledge method '{method}' help the arm '{plain}'?"
            self.questions.append(Question("knowledge", text, name, plain))
            self._add_control(name, asked.shuffled)
        for name, arm in named.items():
            self._add_named(name, arm)

    def _usable_methods(self) -> list[str]:
        last, usable = self._base.last, []
        own = [(last.get("knowledge") or {}).get("method"), *self._asked.knowledge]
        for setting in dict.fromkeys([*method_settings(), *filter(None, own)]):
            with contextlib.suppress(ValueError):
                require_method(setting)
                method_name(last.get("model", "mtdnn"), setting, bool(last.get("definitions")))
                usable.append(setting)
        return usable if self._terminology else []

    def _methods(self) -> list[str]:
        usable = self._usable_methods()
        if "knowledge" not in self._asked.model_fields_set:
            return usable
        methods = [method for method in self._asked.knowledge if method != "none"]
        if methods and not self._terminology:
            raise BiomtdnnError("ablate.knowledge needs a terminology.", "Set one, such as terminology=open.")
        for method in sorted(set(methods) - set(usable)):
            try:
                require_method(method)  # which says why a researcher's own is missing or broken
            except ValueError as error:
                raise BiomtdnnError(
                    f"ablate.knowledge: this model has no method '{method}': {error}"
                ) from None
            problem = f"ablate.knowledge: this model has no method '{method}'."
            raise BiomtdnnError(problem, f"It has: {', '.join(usable) or 'none'}.")
        return list(dict.fromkeys(methods))

    def _task_sets(self, key: str) -> list[_Tasks]:
        try:
            return list(
                dict.fromkeys(kept for word in getattr(self._asked, key) for kept in self._expand(word))
            )
        except KeyError as error:
            [name], choices = error.args, [ALONE, "each", ALL, "all-but-one", *self._others]
            problem = f"ablate.{key}: '{name}' is not one of: {', '.join(choices)}."
            raise BiomtdnnError(problem, suggestion(name, choices)) from None

    def _expand(self, word: str | Sequence[str]) -> Iterator[_Tasks]:
        """Yield the sets of other tasks that a word or a list of names stands for."""
        others = self._others
        if word in (ALONE, ALL):
            yield others if word == ALL else ()
        elif word == "each":
            yield from ((name,) for name in others)
        elif word == "all-but-one":
            yield from (tuple(name for name in others if name != gone) for gone in others)
        else:
            names = {word} if isinstance(word, str) else set(word)
            # One target of a study may be another task for the next.
            for name in sorted(names - {*others, *(spec.name for spec in self._base.known)}):
                raise KeyError(name)
            yield tuple(name for name in others if name in names)

    def _name(self, kept: _Tasks, method: str | None = None) -> str:
        gone = [name for name in self._others if name not in kept]
        if len(kept) < 2 or len(gone) > 1:
            name = f"with {', '.join(kept)}" if kept else ALONE
        else:
            name = f"without {gone[0]}" if gone else "all tasks"
        return f"{name} + {method}" if method else name

    def _ask_about_tasks(self, sets: list[_Tasks]) -> None:
        for kept in filter(None, sets):
            name, gone = self._name(kept), [task for task in self._others if task not in kept]
            if len(gone) == 1 and self._others in sets and "all-but-one" in self._asked.tasks:
                text = f"Does {gone[0]} add anything to the other tasks?"
                self.questions.append(Question("removal", text, self._name(self._others), name, gone[0]))
            if () not in sets or name.startswith("without "):
                continue
            if len(kept) == 1:
                self.questions.append(Question("task", f"Does {kept[0]} help?", name, ALONE, kept[0]))
            else:
                text = f"Do {', '.join(kept) if gone else 'all the other tasks'} help together?"
                self.questions.append(Question("tasks", text, name, ALONE))

    def _find(self, name: str, origin: str) -> str:
        """Give the arm's full name. `all` stands for the arm with every other task, whatever its name."""
        full = (
            name
            if name in self._possible
            else re.sub(r"^all( tasks)?(?= \+|$)", self._name(self._others), name)
        )
        if full not in self._possible:
            problem = f"{origin}: {self._base.target_name} has no arm '{name}' before this one."
            raise BiomtdnnError(problem, suggestion(name, self._possible))
        return full

    def _add(self, name: str) -> str:
        self.arms[name] = self._possible[name]
        return name

    def _add_control(self, name: str, is_wanted: bool) -> None:
        arm = self.arms[name]
        if is_wanted and (terminology := arm.stages.last.get("terminology")):
            self._possible[name + SHUFFLED] = ArmDesign(
                arm.stages.knowing(terminology, shuffled=True), arm.own
            )
            text = f"Does '{name}' do better with the true terminology than with a shuffled one?"
            self.questions.append(Question("control", text, name, self._add(name + SHUFFLED)))

    def _add_named(self, name: str, arm: NamedArm) -> None:
        origin = f"ablate.arms.{name}"
        if name in self._possible or name == ALL:
            raise BiomtdnnError(f"{origin}: the study has an arm of that name already.", "Choose another.")
        like = self._possible[self._find(arm.like, f"{origin}.like")]
        stages, keys = like.stages, with_dotted_keys({}, arm.set)
        if "knowledge" in keys and not ("terminology" in keys or stages.last.get("terminology")):
            if not self._terminology:
                raise BiomtdnnError(f"{origin} sets knowledge, and has no terminology.", "Set one.")
            stages = stages.knowing(self._terminology)
        others = [self._add(self._find(other, f"{origin}.against")) for other in arm.against or [arm.like]]
        self._possible[name] = ArmDesign(stages.changed(arm.set, f"{origin}.set"), like.own | arm.set)
        self._add(name)
        for other in others:
            text = f"Does '{name}' do better than '{other}'?"
            is_own = arm.question and other == others[0]
            self.questions.append(Question("own", str(arm.question) if is_own else text, name, other))
        self._add_control(name, self._asked.shuffled if arm.shuffled is None else arm.shuffled)
