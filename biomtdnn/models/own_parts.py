"""Records the researcher's own parts that a saved model needs, and loads them only if the user allows it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.specs import method_settings
from biomtdnn.settings import Settings
from biomtdnn.settings.entry_points import (
    ALLOWING,
    KNOWLEDGE_METHOD,
    TASK_TYPE,
    PartKind,
    is_allowed,
    package_of,
)


class PartRecord(Settings):
    """A part that a model was trained with. It serves only to tell the user: nothing is imported by it."""

    kind: str
    name: str
    package: str = Field(pattern=r"^[a-z0-9-]+$")
    version: str


def parts_of(manifest: dict[str, Any]) -> tuple[PartRecord, ...]:
    """List the loaded parts that a manifest's heads and knowledge method name."""
    return tuple(
        PartRecord(kind=kind.noun, name=name, package=found.package, version=found.version)
        for kind, name, _ in _named(manifest)
        if (found := kind.found(name))
    )


def load_parts(manifest: dict[str, Any], folder: Path) -> None:
    """Load what a manifest, as read from its file, needs. Name any part that is missing or not allowed."""
    listed = manifest.get("parts")
    records = (
        [PartRecord.parse(one, f"{folder}: parts") for one in listed] if isinstance(listed, list) else []
    )
    origins = {(one.kind, one.name): f"{one.package} {one.version}" for one in records}
    for kind, name, is_built_in in _named(manifest):
        # Any other name that is not built in is damage, which the manifest's own checks report.
        if (origin := origins.get((kind.noun, name))) is None:
            continue
        need = f"{folder} needs the {kind.noun} '{name}', which it says is from the package {origin}."
        if is_built_in:
            raise BiomtdnnError(
                need, "This release has its own of that name, so use the one that trained it."
            )
        if not kind.found(name):
            _load_if_allowed(kind, name, need)


def _load_if_allowed(kind: PartKind, name: str, need: str) -> None:
    packages = [package_of(entry) for entry in kind.installed() if entry.name == name]
    if not packages:
        remedy = f"If you trust that package, install it, and set {ALLOWING} to its name."
        raise BiomtdnnError(f"{need} No installed package has it.", remedy)
    if not any(map(is_allowed, packages)):
        raise BiomtdnnError(
            f"{need} A saved model runs no code unasked.",
            f"To let it use the installed {packages[0]}, set {ALLOWING}={packages[0]} "
            f'(in Python, biomtdnn.parts.allow("{packages[0]}")).',
        )
    try:
        kind.load(name)
    except ValueError as error:
        raise BiomtdnnError(f"{need} But {error}") from None


def _named(manifest: dict[str, Any]) -> Iterator[tuple[PartKind, str, bool]]:
    """Yield the model's task types and its knowledge method, each with whether it is built in."""
    heads, knowledge = manifest.get("heads"), manifest.get("knowledge")
    heads = [head for head in heads if isinstance(head, dict)] if isinstance(heads, list | tuple) else []
    for name in dict.fromkeys(str(head.get("type")) for head in heads):
        yield TASK_TYPE, name, name in TASK_TYPES
    if isinstance(knowledge, dict):
        yield KNOWLEDGE_METHOD, (name := str(knowledge.get("method"))), name in method_settings()
