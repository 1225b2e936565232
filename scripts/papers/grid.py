"""Plans and trains the runs behind both papers' tables."""

import filecmp
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.plans import Plan, run_all
from biomtdnn.experiments.preflight import preflight
from biomtdnn.experiments.recipes import is_recipe
from biomtdnn.features.word_vectors import VECTOR_FILES
from biomtdnn.files.storage import link_or_copy, replacing
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, read_config
from papers.mediqa import check_mediqa

log = logging.getLogger(__name__)

VECTOR_SETS = ("glove", "bioasq", "mimic", "glove-bioasq", "glove-bioasq-mimic", "wikipedia-mimic")
BRANCH_VECTORS = "glove-pubmed"
WORD_SYSTEMS = ("infersent", "esim", "esim-definitions")
ABLATIONS = {
    "lstm-no-attention": {"bidirectional": False, "attention": False},
    "no-attention": {"attention": False},
    "lstm": {"bidirectional": False},
}
_SYSTEMS = ("mtdnn", "features", "bicnn-mi", *WORD_SYSTEMS)


@dataclass(frozen=True)
class Inputs:
    """The data, recipe and settings that the user gives for the papers' tables."""

    recipe: str
    seeds: int
    mednli: str | None
    mediqa: str | None  # the first paper's test set
    graph: str | None  # the terminology of the knowledge branch
    definitions: str | None  # the terminology that defines words
    vectors: Path | None  # a folder of files named after the vector sets
    overrides: dict[str, Any]


@dataclass
class Cell:
    """One figure of a table: a system, over its seeds."""

    earlier: list[TrainConfig] = field(default_factory=list)  # a first stage, which all seeds share
    runs: list[TrainConfig] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)
    missing: str | None = None  # why it was not run


class Grid:
    """All the systems in the papers' tables, each with the runs behind its figure."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.output = Path(inputs.overrides.get("output") or "runs/paper-tables").expanduser()
        self.files = _vector_files(inputs.vectors)
        # Lu et al. ablate on MIMIC-III vectors. The tables say which ones were used here.
        self.ablated = "mimic" if "mimic" in self.files else "glove"
        self.cells = dict(self._cells())

    def complete(self, tidy: bool) -> None:
        """Check every input, then train what is not finished. Set `tidy` in the main process only."""
        waiting = [cell for cell in self.cells.values() if cell.runs]
        for cell in waiting:
            preflight([*cell.earlier, cell.runs[0]])
        if self.inputs.mediqa:
            check_mediqa(self.inputs.mediqa, [cell.runs[0] for cell in waiting])

        from biomtdnn.models.methods.definitions import NothingDefined  # imports torch, which takes seconds

        for cell in waiting:
            try:
                cell.results = run_all([*cell.earlier, *cell.runs])[len(cell.earlier) :]
            except NothingDefined as error:  # SNOMED CT defines few of its concepts, or none
                log.warning("%s", error)
                cell.missing = "The terminology defines none of the linked concepts. Give UMLS=."
            if tidy:
                self._share_vector_files()

    def _share_vector_files(self) -> None:
        """Hard-link the models' equal vector tables, without which a grid would take 100 GB."""
        kept: list[Path] = []
        for path in sorted(file for name in VECTOR_FILES for file in self.output.rglob(f"model/{name}")):
            if any(path.samefile(other) for other in kept):
                continue
            twin = next((other for other in kept if filecmp.cmp(path, other, shallow=False)), None)
            if twin is None:
                kept.append(path)
                continue
            with replacing(path) as draft:
                link_or_copy(twin, draft)

    def _cells(self) -> Iterator[tuple[str, Cell]]:
        yield "features", self._cell("features", "features", seeds=1)  # it has no randomness
        yield "bicnn-mi", self._cell("bicnn-mi", "bicnn-mi", self._vector_keys("glove"))
        defined = {"terminology": self.inputs.definitions} if self.inputs.definitions else {}
        for vectors in VECTOR_SETS:
            variants: dict[str, tuple[str, dict[str, Any]]] = {name: (name, {}) for name in WORD_SYSTEMS[:2]}
            variants["esim-definitions"] = ("esim-definitions", defined)
            for name, switches in ABLATIONS.items() if vectors == self.ablated else ():
                variants[name] = ("esim-definitions", defined | {"definitions": switches})
            for name, (system, keys) in variants.items():
                place = f"{vectors}/{name}"
                if vectors == "glove" or vectors in self.files:
                    yield place, self._cell(place, system, keys | self._vector_keys(vectors))
                else:
                    yield place, Cell(missing=f"There is no file {vectors}.* in the folder VECTORS=.")
        linked: dict[str, Any] = {"knowledge": {"method": "paper"}}  # whatever the recipe's is
        linked |= {"terminology": self.inputs.graph} if self.inputs.graph else {}
        yield "mtdnn", self._cell("mtdnn", "mtdnn", {"terminology": None})
        yield (
            "mtdnn-knowledge",
            self._cell("mtdnn-knowledge", "mtdnn", linked | self._vector_keys(BRANCH_VECTORS)),
        )

    def _vector_keys(self, vectors: str) -> dict[str, Any]:
        return {"word_vectors": str(self.files[vectors])} if vectors in self.files else {}

    def _cell(self, place: str, system: str, keys: dict[str, Any] | None = None, seeds: int = 0) -> Cell:
        origin = self.inputs.recipe if system == "mtdnn" else system
        values = read_config(origin)
        if system == "mtdnn" and not is_recipe(values):
            raise BiomtdnnError(f"{origin} is not a recipe. The built-in ones are paper, open and demo.")
        usual = Path(values["output"]) / "pretrain" / "model"
        given = self._overrides(system, is_recipe(values))
        values = merge(merge(values, given), keys or {})
        values |= {"tasks": ["mednli"], "output": str(self.output / system)}
        if self.inputs.mednli:
            values["locations"] = {"mednli": str(Path(self.inputs.mednli).expanduser())}
        wants_own = "pretrain" in given or (self.output / system / "pretrain").exists()
        if system == "mtdnn" and "init_from" not in values and usual.exists() and not wants_own:
            values["init_from"] = str(usual)  # the model of `make pretrain`
        plan = Plan.of(values, origin, plain=True)
        first = plan.runs[0][0]
        runs = [
            first.model_copy(update={"seed": seed, "output": str(self.output / place / f"seed-{seed}")})
            for seed in range(first.seed, first.seed + (seeds or self.inputs.seeds))
        ]
        return Cell(plan.earlier, runs)

    def _overrides(self, system: str, has_stages: bool) -> dict[str, Any]:
        """Merge the user's keys for all systems that this one can take with those under its own name."""
        given = self.inputs.overrides
        if not isinstance(own := given.get(system, {}), dict):
            raise BiomtdnnError(f"{system} takes keys of its own, as in {system}.epochs=3.")
        for key in {"tasks", "terminology", "seeds"} & (given.keys() | own.keys()):
            raise BiomtdnnError(f"{key} is set by the grid. Use MEDNLI=, SNOMED=, UMLS= and SEEDS=.")
        if "output" in own:
            raise BiomtdnnError(f"{system}.output is set by the grid. Use output= for the whole of it.")
        unfit = {*_SYSTEMS} if has_stages else {*_SYSTEMS, "pretrain", "finetune"}
        unfit |= set() if system == "mtdnn" else {"init_from", "inherit_head", "pair_head"}
        unfit |= set() if system == "esim-definitions" else {"definitions"}
        return merge({key: value for key, value in given.items() if key not in unfit}, own)


def _vector_files(folder: Path | None) -> dict[str, Path]:
    """Find the folder's vector files, by the part of their names before the first dot."""
    if folder is None:
        return {}
    known, files = (*VECTOR_SETS, BRANCH_VECTORS), dict[str, Path]()
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        name = path.name.partition(".")[0].lower()
        if name in known and path.is_file() and files.setdefault(name, path) != path:
            raise BiomtdnnError(f"{folder} holds both {files[name].name} and {path.name}. Keep one there.")
    if not files:
        raise BiomtdnnError(f"VECTORS={folder} must be a folder with files named {'.*, '.join(known)}.*.")
    return files
