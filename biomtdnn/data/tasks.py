"""What a task's YAML file may say."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from biomtdnn.data.tables.rows import Row
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.data_files import DataFile
from biomtdnn.files.locations import builtin_folder
from biomtdnn.settings import Settings, read_yaml, suggestion

if TYPE_CHECKING:
    from biomtdnn.data.plain import Head

_CLASSIFICATION = ("accuracy", "f1", "macro_f1", "macro_precision", "macro_recall", "matthews")
_METRICS = {
    "single": _CLASSIFICATION,
    "pair": _CLASSIFICATION,
    "similarity": ("pearson", "spearman"),
    "ranking": ("accuracy", "mrr"),
}


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, true, false, on and off as switches. Put the label in quotes.")
    return value


_Label = Annotated[str, BeforeValidator(_refuse_boolean)]
_one_or_many = BeforeValidator(lambda v: [v] if isinstance(v, str | int) else v)
_Names = Annotated[tuple[str, ...], _one_or_many]


class Columns(Settings):
    """Column names. The texts and the label are found by their usual names unless given."""

    first: str | None = None
    second: str | None = None
    label: str | None = None
    id: str | None = None  # without it, rows are numbered from 1
    group: str | None = None  # ranking candidates, or rows that a `part` keeps together; default: first text


class Join(Settings):
    """A second file that gives each row its label or one of its texts."""

    file: str
    key: str
    file_key: str | None = None  # the key's name in the second file, if different
    gives: Literal["first", "second", "label"]
    pick: str | None = None  # COLUMN or COLUMN.FIELD that lists which sentences of a joined list to keep


class Hub(Settings):
    path: str = Field(pattern=r"^[\w-][\w.-]*/[\w.-]+$")
    name: str | None = None
    revision: str | None = None


class SplitSpec(Settings):
    files: _Names = ()
    hub: str | None = None  # the split's name on the hub, if different
    labelled: bool = True
    header: tuple[str, ...] | None = None  # names for the columns of files that have no header
    part: tuple[float, float] | None = None  # the groups whose hash, scaled to 0-1, falls in this range
    size: int | None = Field(None, gt=0)  # generated tasks only

    @model_validator(mode="after")
    def _check_part(self) -> Self:
        if self.part and not 0 <= self.part[0] < self.part[1] <= 1:
            raise ValueError("part must be a rising range between 0 and 1, such as [0, 0.8].")
        return self


_Split = Annotated[SplitSpec, BeforeValidator(lambda v: {"files": v} if isinstance(v, str | list) else v)]


class TaskSpec(Settings):
    """One dataset: where it is, how to read it and how to score it."""

    name: str
    type: Literal["single", "pair", "similarity", "ranking"]
    description: str = ""
    labels: tuple[_Label, ...] = ()  # of two labels, the second is the positive one
    metrics: _Names = ()  # the first is primary; higher is better
    dropout: float = Field(0.1, ge=0, lt=1)
    splits: dict[str, _Split] = Field(min_length=1)
    generator: str | None = None

    columns: Columns = Columns()
    aliases: dict[_Label, _Label] = Field(default_factory=dict)  # a label as the files spell it: its name
    skip_labels: Annotated[tuple[_Label, ...], _one_or_many] = ()
    allow_empty_text: bool = False
    quoting: bool = True  # False: quotation marks in a table are plain text
    join: Join | None = None

    data_subfolder: str | None = None  # without it, files are relative to the YAML file
    hub: Hub | None = None
    url: str | None = None  # of the folder that holds the files
    checksums: dict[str, Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]] = Field(default_factory=dict)
    how_to_get: str = ""

    _home: Path = PrivateAttr(default_factory=Path)
    _rows: dict[str, list[Row]] = PrivateAttr(default_factory=dict)  # of a task with no YAML file

    @property
    def home(self) -> Path:
        """The folder of the YAML file."""
        return self._home

    def labelled(self, split: str) -> bool:
        """Whether the task has this split, with labels."""
        return split in self.splits and self.splits[split].labelled

    def files(self, split: str) -> tuple[str, ...]:
        """Every file that the split needs."""
        return self.splits[split].files + ((self.join.file,) if self.join else ())

    def without_labels(self) -> Self:
        """For predicting: every row is read, and no file of labels is needed."""
        splits = {name: split.model_copy(update={"labelled": False}) for name, split in self.splits.items()}
        join = None if self.join and self.join.gives == "label" else self.join
        return self.model_copy(update={"splits": splits, "join": join})

    @model_validator(mode="before")
    @classmethod
    def _default_metric(cls, values: Any) -> Any:
        if isinstance(values, dict) and not values.get("metrics") and str(values.get("type")) in _METRICS:
            return values | {"metrics": _METRICS[values["type"]][:1]}
        return values

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.type == "similarity" and self.labels:
            raise ValueError("a similarity task has scores, so it takes no labels.")
        if self.type == "ranking" and len(self.labels) != 2:
            raise ValueError("a ranking task needs two labels: [negative, positive].")
        if self.type in ("single", "pair") and len(self.labels) < 2:
            raise ValueError("labels must list at least two names.")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("labels lists a name twice.")
        for name in self.aliases.values():
            if name not in self.labels:
                raise ValueError(f"aliases: '{name}' is not in labels. {suggestion(name, self.labels)}")
        return self

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        known = _METRICS[self.type]
        for metric in self.metrics:
            if metric not in known:
                raise ValueError(f"a {self.type} task has no metric '{metric}'. {suggestion(metric, known)}")
        if "f1" in self.metrics and len(self.labels) != 2:
            raise ValueError("f1 needs two labels, the positive one second. Use macro_f1 for more.")
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        for name, split in self.splits.items():
            if not (split.files or self.hub or self.generator):
                raise ValueError(f"splits.{name} names no files.")
            for file in self.files(name) if self.url else ():
                if file not in self.checksums:
                    raise ValueError(f"checksums has no SHA-256 for {file}, which url needs.")
        return self


def builtin_tasks() -> list[str]:
    return sorted(path.stem for path in builtin_folder("tasks").glob("*.yaml"))


def load_task(task: str | Path, file_as: str = "train", heads: Sequence["Head"] = ()) -> TaskSpec:
    """A built-in task by name, the task that a YAML file describes, or a labelled file or folder as it is.

    A lone file is the split `file_as`. Its labels are those of one of `heads`, if they fit.
    """
    path, known = Path(task).expanduser(), builtin_tasks()
    name = str(task).lower()
    if name in known:
        path = builtin_folder("tasks") / f"{name}.yaml"
    elif path.suffix.lower() not in (".yaml", ".yml"):
        if name and (file := DataFile.at(path)).exists():
            from biomtdnn.data.plain import plain_task

            return plain_task(file, file_as, heads)
        if path.suffix:
            raise BiomtdnnError(f"There is no file {path}.")
        raise BiomtdnnError(
            f"Unknown task '{task}'. {suggestion(name, known)} "
            "`biomtdnn list` shows the built-in tasks; your own is a labelled file or a .yaml file."
        )
    spec = TaskSpec.parse({"name": path.stem} | read_yaml(path), path)
    spec._home = path.absolute().parent
    return spec
