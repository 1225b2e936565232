"""`biomtdnn.json`, which says what a saved model is."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import read_versioned
from biomtdnn.models.specs import HeadSpec, Kind, Method, NetworkSpec, PoolerSpec
from biomtdnn.settings import Settings

MODEL_FORMAT = 1
MANIFEST = "biomtdnn.json"
MEMBERS = "members"


class KnowledgeRecord(Settings):
    terminology: str  # its name
    fingerprint: str
    places: tuple[str, ...]  # where to look for it, in order
    external_linker: bool
    shorthand: str | None  # the name of the user's list, copied into the model's folder
    temperature: float
    width: int
    method: Method = "paper"
    shuffled: bool = False


class Manifest(Settings):
    format: int = MODEL_FORMAT
    model: Kind = "mtdnn"
    encoder: str  # or the word vectors' name
    max_length: int
    hypothesis_only: bool = False
    pooler: PoolerSpec | None = None
    network: NetworkSpec | None = None
    heads: tuple[HeadSpec, ...]
    temperatures: dict[str, float] = Field(default_factory=dict)  # of the calibrated heads
    abstain_below: float = 0
    knowledge: KnowledgeRecord | None = None
    members: int = 0  # an ensemble's, saved in members/1, members/2 and so on; it has no weights of its own
    onnx: Literal["fp32", "int8"] | None = None  # an export, whose weights are in model.onnx
    stages: tuple[tuple[str, ...], ...]  # the tasks of each run behind these weights, oldest first
    experiment: str  # equal for models that differ by their seeds alone
    fingerprint: str = ""  # of the weights

    @property
    def has_branch(self) -> bool:
        return self.knowledge is not None and self.knowledge.method == "paper"

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        raise BiomtdnnError(f"{folder} is not a saved model: it has no {MANIFEST}.{hint}")
    return Manifest.parse(read_versioned(folder / MANIFEST, MODEL_FORMAT), folder / MANIFEST)
