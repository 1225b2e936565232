"""Makes a task without a YAML file, from a labelled file or a folder of train, dev and test files."""

import collections
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from biomtdnn.data.plain_columns import plain_columns
from biomtdnn.data.tables.rows import Row, WantedColumns, column_names, normalise_label
from biomtdnn.data.tables.tables import read_whole_table
from biomtdnn.data.task_spec import TaskSpec, TypeAndLabels
from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.data.task_types.base import OneOrTwoTexts
from biomtdnn.data.task_types.regression import NUMBER
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import STDIN, SourceFile

# Label names are printed and saved with a model, so a column of notes must never be taken for them.
MAX_LABELS = 50
MAX_LABEL_CHARACTERS = 40

_NLI_LABELS = (("entailment", "neutral", "contradiction"), ("not_entailment", "entailment"))
_SPLIT_NAMES = {"train": "train", "dev": "dev|val|valid|validation", "test": "test"}
_USE_YAML = "describe the task in a YAML file (docs/train/tasks.md)"

log = logging.getLogger(__name__)


def plain_task(
    file: SourceFile, split: str, heads: Sequence[TypeAndLabels], slice_by: Sequence[str] = ()
) -> TaskSpec:
    """Infer a task's type and labels from its rows. The task keeps the rows: a pipe cannot be read twice."""
    folder = file.path != STDIN and file.path.is_dir()
    files = _split_files(file.path) if folder else {split: file}
    readings = {name: source.twice() for name, source in files.items()}
    rows = _read_splits(
        {name: first for name, (first, _) in readings.items()}, folder, slice_by, keeps_space=False
    )
    labelled = [row for part in rows.values() for row in part if "label" in row.cells]
    has_pairs = _has_pairs([row for part in rows.values() for row in part])
    # The table lists the general types first, so the last that suits the rows is the most particular.
    texts = {name: 1 + has_pairs for name, one in TASK_TYPES.items() if issubclass(one, OneOrTwoTexts)}
    candidates = {name: one(texts=texts.get(name)) for name, one in TASK_TYPES.items()}
    readers = {name: one.reader for name, one in candidates.items() if one.reads_pairs == has_pairs}
    suited = [name for name, reader in readers.items() if reader.suits(labelled)]
    kind = suited[-1]
    if not TASK_TYPES[kind].names_labels:  # numbers suit whichever head for numbers the model has
        own = [name for name in suited if name in {head.type for head in heads}]
        kind = next((name for name in reversed(own) if not TASK_TYPES[name].names_labels), kind)
    if len(heads) == 1 and heads[0].task_type.reads_pairs == has_pairs:
        kind, labels = heads[0].type, heads[0].labels
    elif not TASK_TYPES[kind].names_labels:
        labels = ()
    else:
        named = [(row.where, name) for row in labelled for name in readers[kind].label_names(row)]
        fewest = 1 if candidates[kind].scores_tokens else 2  # the words that have no label are a class too
        labels = _choose_labels(named, [head.labels for head in heads if head.type == kind], file, fewest)
        if not has_pairs and labels in _NLI_LABELS and all(head.type != kind for head in heads):
            raise BiomtdnnError(
                f"{file} has the labels of inference, but no columns called 'premise' and 'hypothesis'. "
                f"Rename yours, or {_USE_YAML}."
            )
    if TASK_TYPES[kind].scores_tokens:  # offsets count the spaces and line ends that were just tidied
        second_readings = {name: second for name, (_, second) in readings.items()}
        rows = _read_splits(second_readings, folder, slice_by, keeps_space=True)
    values = {
        "name": file.path.resolve().name if folder else file.stem,
        "type": kind,
        "labels": labels,
        "options": next((head.options for head in heads if head.type == kind), {}),
        "texts": texts.get(kind),
        "metrics": TASK_TYPES[kind].scorer_class.usual_metrics,
        "skip_labels": ["-"] if "entailment" in labels else [],  # SNLI's mark for no majority
        "splits": {
            name: {"files": source.title, "labelled": "label" in rows[name][0].cells}
            for name, source in files.items()
        },
    }
    spec = TaskSpec.parse(values, str(file))
    spec._rows = rows
    log.info("%s is read as a %s task%s.", file, kind, f" with the labels {', '.join(labels)}" * bool(labels))
    return spec


def _split_files(folder: Path) -> dict[str, SourceFile]:
    files, paths = {}, sorted(folder.glob("*.*"))
    for split, names in _SPLIT_NAMES.items():
        found = [path for path in paths if re.fullmatch(names, SourceFile(path).stem, re.IGNORECASE)]
        if len(found) > 1:
            raise BiomtdnnError(f"Both {found[0]} and {found[1]} could be the {split} split. Keep one.")
        if found:
            files[split] = SourceFile(found[0])
    if not files:
        raise BiomtdnnError(f"{folder} has no file called train, dev or test. Name a file, or {_USE_YAML}.")
    return files


def _read_splits(
    files: dict[str, SourceFile], folder: bool, slice_by: Sequence[str], keeps_space: bool
) -> dict[str, list[Row]]:
    """Read each file by the first one's layout, since a test file without labels may not show its own."""
    rows: dict[str, list[Row]] = {}
    for split, file in files.items():
        like = next((earlier[0] for earlier in rows.values()), None)
        rows[split] = _read_rows(file, plain_columns(folder and split == "test", keeps_space, like, slice_by))
    return rows


def _read_rows(file: SourceFile, columns: WantedColumns) -> list[Row]:
    rows = read_whole_table(file, columns)
    ids = {row.text("id", allow_empty=True) for row in rows}
    if len(ids - {""}) < len(rows):
        if ids != {""}:
            log.info("%s: its ids repeat or have gaps, so the rows are numbered from 1.", file)
        for row in rows:
            row.cells.pop("id", None)
    return rows


def _has_pairs(rows: list[Row]) -> bool:
    if not any("premise" in row.cells or "second" in row.cells for row in rows):
        return False
    pair = WantedColumns({"premise": column_names("first", None), "second": column_names("second", None)})
    for row in rows:
        if not pair.names.keys() <= row.cells.keys():
            missing = pair.missing(dict.fromkeys(row.cells, 0))
            raise BiomtdnnError(f"{row.where}: no column called {missing}. Rename yours, or {_USE_YAML}.")
    return True


def _choose_labels(
    named: list[tuple[str, str]], head_labels: list[tuple[str, ...]], file: SourceFile, fewest: int
) -> tuple[str, ...]:
    """Choose a head's labels or those of inference, so that a misspelt one is caught; else the file's own."""
    counts = collections.Counter(normalise_label(name) for _, name in named)

    def covered(labels: tuple[str, ...]) -> int:
        return sum(counts[normalise_label(label)] for label in labels)

    most, half = max(map(covered, head_labels), default=0), counts.total() / 2
    best = {frozenset(labels): labels for labels in head_labels if covered(labels) == most > half}
    if len(best) > 1:
        raise BiomtdnnError(f"The labels of {file} fit several of the model's heads. Choose one with --head.")
    if best:
        return next(iter(best.values()))
    if counts.keys() & {"entailment", "not_entailment", "contradiction"}:
        return max(_NLI_LABELS, key=covered)
    is_numeric = sum(count for label, count in counts.items() if NUMBER.fullmatch(label)) > half
    use_yaml = _USE_YAML + ", with `type: regression` if the numbers are on a scale" * is_numeric
    orders: dict[frozenset[str], list[str]] = {}
    for where, name in named:
        parts = re.split(r"\s*[;,]\s*", name.casefold())
        if not is_numeric and orders.setdefault(frozenset(parts), parts) != parts:
            raise BiomtdnnError(
                f"{where}: the label is an earlier one in another order. For several labels in a row "
                "(`type: multilabel`), call the column 'labels'."
            )
    for where, name in named:
        label = normalise_label(name)
        if counts[label] == 1 or len(label) > MAX_LABEL_CHARACTERS:
            fault = "is on no other row" if counts[label] == 1 else "is too long for a name"
            raise BiomtdnnError(f"{where}: the label {fault}. Correct it, or {use_yaml}.")
    if not fewest <= len(counts) <= MAX_LABELS:
        raise BiomtdnnError(
            f"{file} needs {fewest} to {MAX_LABELS} different labels, and has {len(counts)}. "
            f"Check its label column, or {use_yaml}."
        )
    return tuple(sorted(counts))
