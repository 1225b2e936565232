"""`biomtdnn.json`, which says what a saved model is and holds the checksums of its files."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.checksums import record_checksums, require_unchanged
from biomtdnn.files.locations import CHECKER
from biomtdnn.files.packs import remember_pack
from biomtdnn.files.storage import read_versioned
from biomtdnn.models import specs
from biomtdnn.models.own_parts import PartRecord, load_parts, parts_of
from biomtdnn.models.specs import (
    KIND_SPECS,
    AdapterSpec,
    HeadSpec,
    KindName,
    KindSpec,
    NetworkSpec,
    PoolerSpec,
)
from biomtdnn.settings import Settings

MODEL_FORMAT = 3  # format 2 lacks the checker's settings and lists, and 1 the checksums and text rules too
MANIFEST = "biomtdnn.json"
MODEL_CARD = "README.md"  # it has no checksum, so that it can be edited
MEMBERS = "members"
RECORDED_SETTINGS = {"method", "options", "shuffled", "temperature", "width"}  # of the config's `knowledge`


class KnowledgeRecord(Settings):
    """The terminology and the knowledge method that a model was trained with."""

    terminology: str  # its name
    fingerprint: str
    places: tuple[str, ...]  # where to look for it, in order
    external_linker: bool = False
    shorthand: str | None = None  # the name of the user's list, copied into the model's folder
    temperature: float
    width: int
    method: str = "paper"
    options: dict[str, Any] = Field(default_factory=dict)  # of a researcher's own method
    shuffled: bool = False
    rules_version: int = 1  # of the code that read the training text
    for_checker_only: bool = False  # a stock model was not trained on facts, and predicts without them

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(include=RECORDED_SETTINGS)


class BaseRecord(Settings):
    """The stock encoder that a model uses unchanged, and so holds no copy of."""

    name: str  # OWNER/NAME@REVISION, where the revision is a commit
    fingerprint: str  # of its weights


class Manifest(Settings):
    """Everything about a saved model but its weights and lists: its kind, heads, calibration and origin."""

    format: int = MODEL_FORMAT
    model: KindName = "mtdnn"
    encoder: str  # or the word vectors' name
    base: BaseRecord | None = None  # in place of the folder encoder/
    max_length: int
    hypothesis_only: bool = False
    pooler: PoolerSpec | None = None
    adapter: AdapterSpec | None = None
    network: NetworkSpec | None = None
    heads: tuple[HeadSpec, ...]
    temperatures: dict[str, float] = Field(default_factory=dict)  # of the calibrated heads
    abstain_below: float = 0
    knowledge: KnowledgeRecord | None = None
    second_reader: str | None = (
        None  # the name of the stock model that verify consults; a copy, unless pinned
    )
    checker: dict[str, Any] = Field(default_factory=dict)  # the values of a CheckerConfig
    members: int = 0  # an ensemble's, saved in members/1, members/2 and so on; it has no weights of its own
    onnx: Literal["fp32", "int8"] | None = None  # an export, whose weights are in model.onnx
    parts: tuple[PartRecord, ...] = ()  # a researcher's own, which the model cannot do without
    stages: tuple[tuple[str, ...], ...]  # the tasks of each run behind these weights, oldest first
    experiment: str  # equal for models that differ by their seeds alone
    fingerprint: str = ""  # of the weights
    checksums: dict[str, str] = Field(default_factory=dict)  # by file

    @property
    def kind(self) -> KindSpec:
        return KIND_SPECS[self.model]

    @property
    def method_name(self) -> str:
        if self.knowledge is None:
            return specs.NO_KNOWLEDGE
        has_definitions = bool(self.network and self.network.definitions)
        return specs.method_name(self.model, self.knowledge.method, has_definitions)

    @model_validator(mode="after")
    def _require_known_method(self) -> Self:
        assert self.method_name
        return self

    def head(self, task: str | None) -> HeadSpec:
        """Give the head of that name or, with no name, the only one."""
        names = [head.name for head in self.heads]
        if task is None and len(names) == 1:
            return self.heads[0]
        if not isinstance(task, str) or task not in names:
            problem = "has several heads" if task is None else f"has no head {task!r}"
            raise BiomtdnnError(f"This model {problem}. Choose a task from: {', '.join(names)}.")
        return self.heads[names.index(task)]

    def head_for(self, task: TaskSpec, name: str | None, option: str = "--head") -> HeadSpec:
        """Give the named head, the task's own, or the only one with the task's type and labels."""
        fitting = [head.name for head in self.heads if head.fits(task)]
        wanted = self.head(name).name if name else task.name
        if wanted in fitting or (not name and len(fitting) == 1):
            return self.head(wanted if wanted in fitting else fitting[0])
        if fitting:
            raise BiomtdnnError(f"Choose a head for {task.name} with {option}, from: {', '.join(fitting)}.")
        asked, *heads = (f"{one.name} ({', '.join(one.labels) or one.type})" for one in (task, *self.heads))
        raise BiomtdnnError(f"No head fits {asked}. Heads: {'; '.join(heads)}.")

    def write(self, folder: Path) -> None:
        """Write the manifest, after the other files. Each member of an ensemble answers for its own."""
        files = folder.glob(f"{MEMBERS}/*/{MANIFEST}" if self.members else "**/*")
        checksums = record_checksums(folder, set(files) - {folder / MANIFEST, folder / MODEL_CARD})
        parts = parts_of(self.model_dump(include={"heads", "knowledge"}))
        current = self.model_copy(update={"format": MODEL_FORMAT, "checksums": checksums, "parts": parts})
        (folder / MANIFEST).write_text(current.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def require_intact(self, folder: Path) -> None:
        remedy = (
            "Restore it from a copy. If you changed it on purpose, "
            f'delete its line under "checksums" in {folder / MANIFEST}.'
        )
        require_unchanged(folder, self.checksums, remedy)


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        if folder == Path(CHECKER):
            hint += " This folder hides the checker that ships: rename it, or work in another folder."
        raise BiomtdnnError(f"{folder} is not a saved model: it has no {MANIFEST}.{hint}")
    remember_pack(folder, MANIFEST)  # every use of a saved model starts here
    values = read_versioned(folder / MANIFEST, MODEL_FORMAT)
    load_parts(values, folder)
    return Manifest.parse(values, folder / MANIFEST)
