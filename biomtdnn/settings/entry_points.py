"""Finds a researcher's own parts among the entry points of the installed packages.

Only a config or a task file makes a part's code run. A saved model must be allowed to: see `allow`.
"""

import importlib.metadata
import logging
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BeforeValidator

from biomtdnn.settings import Settings, suggestion

log = logging.getLogger(__name__)

ALLOWING = "BIOMTDNN_PARTS"  # the variable that lists the packages whose parts a saved model may use
Options = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]
_Entry = TypeVar("_Entry")


class Part:
    """What a researcher may add by entry point. Its `Options` class declares and checks its own settings."""

    Options: ClassVar[type[Settings]] = Settings
    part_kind: ClassVar["PartKind"]


@dataclass(frozen=True)
class FoundPart:
    """A part whose code has been imported, with the package that it came from."""

    code: Any
    package: str
    version: str


_found: dict[tuple["PartKind", str], FoundPart] = {}
_allowed: set[str] = set()


@dataclass(frozen=True)
class PartKind:
    """One kind of part, with its group of entry points and what a part of that kind must have."""

    noun: str
    group: str
    base: str  # its name in biomtdnn.parts
    must_give: tuple[str, ...]

    def installed(self) -> list[importlib.metadata.EntryPoint]:
        """List the entry points, and import nothing. This reads every package's metadata, so ask seldom."""
        return list(importlib.metadata.entry_points(group=self.group))

    def found(self, name: str) -> FoundPart | None:
        return _found.get((self, name))

    def load(self, name: str, built_in: Collection[str] = ()) -> Any:
        """Import the part of that name and give its class. Raise ValueError if that cannot be done."""
        if found := self.found(name):
            return found.code
        installed = self.installed()
        entries = [entry for entry in installed if entry.name == name]
        if not entries:
            raise ValueError(self._absence(name, [*built_in, *(entry.name for entry in installed)]))
        if len(entries) > 1:
            owners = " and ".join(sorted(f"{package_of(entry)} ({entry.value})" for entry in entries))
            raise ValueError(
                f"the {self.noun} '{name}' is in both {owners}. Uninstall one, or rename its own."
            )
        [entry] = entries
        about = f"the {self.noun} '{name}' of the package {package_of(entry)} ({entry.value})"
        try:
            code = entry.load()
        except Exception as error:  # it is another's code, which may fail in any way
            raise ValueError(f"{about} cannot be imported: {type(error).__name__}: {error}") from None
        if fault := self._fault_of(code):
            raise ValueError(f"{about} {fault}.")
        _found[self, name] = FoundPart(code, package_of(entry), entry.dist.version if entry.dist else "")
        return code

    def _absence(self, name: str, choices: list[str]) -> str:
        own = f"A {self.noun} of your own needs an installed entry point in the group {self.group}."
        if not choices:
            return f"no {self.noun} is called '{name}'. {own}"
        return (
            f"'{name}' is not one of: {', '.join(dict.fromkeys(choices))}. {suggestion(name, choices)} {own}"
        )

    def _fault_of(self, code: Any) -> str | None:
        if not (
            isinstance(code, type) and issubclass(code, Part) and getattr(code, "part_kind", None) is self
        ):
            return f"is not a subclass of biomtdnn.parts.{self.base}"
        if not (isinstance(code.Options, type) and issubclass(code.Options, Settings)):
            return "has Options that are not a subclass of biomtdnn.parts.Settings"
        base = next(one for one in code.__mro__ if "part_kind" in vars(one))
        lacking = [name for name in self.must_give if getattr(code, name, None) is getattr(base, name, None)]
        return f"lacks {' and '.join(lacking)}" if lacking else None

    def checked_options(self, name: str | None, options: Mapping[str, Any]) -> dict[str, Any]:
        """Have a loaded part check its options, and fill in its defaults. Built-in parts take none."""
        if name and (found := self.found(name)):
            return found.code.Options.model_validate(options).model_dump(mode="json")
        if options:  # not refused, so that a sweep may compare one's own part with a built-in one
            log.warning(
                "Only a %s of your own takes options, so %s had no effect.", self.noun, ", ".join(options)
            )
        return {}


TASK_TYPE = PartKind("task type", "biomtdnn.task_types", "TaskType", ("scorer_class", "head_class"))
KNOWLEDGE_METHOD = PartKind(
    "knowledge method", "biomtdnn.knowledge_methods", "KnowledgeMethod", ("featurizer", "describe_coverage")
)
LOSS = PartKind("loss", "biomtdnn.losses", "Loss", ("compute",))
SAMPLER = PartKind("sampler", "biomtdnn.samplers", "Sampler", ("batches",))
PART_KINDS = (TASK_TYPE, KNOWLEDGE_METHOD, LOSS, SAMPLER)


class PartTable(dict[str, _Entry]):
    """The built-in entries of one kind. A loaded part can be looked up too, but is never listed."""

    def __init__(
        self, kind: PartKind, entry_of: Callable[[str, Any], _Entry], built_in: Mapping[str, _Entry]
    ) -> None:
        """`entry_of` makes a loaded part's entry from its name and its class."""
        super().__init__(built_in)
        self._kind, self._entry_of = kind, entry_of

    def __missing__(self, name: str) -> _Entry:
        if found := self._kind.found(name):
            return self._entry_of(name, found.code)
        raise KeyError(name)


def package_of(entry: importlib.metadata.EntryPoint) -> str:
    return _normalised(entry.dist.name if entry.dist else "")


def allow(*packages: str) -> None:
    """Let saved models use the task types and knowledge methods of these installed packages."""
    _allowed.update(map(_normalised, packages))


def is_allowed(package: str) -> bool:
    return package in _allowed or package in map(_normalised, os.environ.get(ALLOWING, "").split(","))


def loaded_packages() -> dict[str, str]:
    """Give the version of each package from which a part has been loaded."""
    return {found.package: found.version for found in _found.values()}


def _normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package.strip()).lower()
