"""The schema of a task's YAML file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from biomtdnn.data.tables.rows import Row
from biomtdnn.data.targets import Target, TargetSpec
from biomtdnn.data.task_types import TASK_TYPES, TaskType
from biomtdnn.data.task_types.base import OneOrTwoTexts
from biomtdnn.settings import Settings, require_choice, suggestion
from biomtdnn.settings.entry_points import TASK_TYPE, Options

UNLABELLED = "unlabelled"  # the split that a teacher labels


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, true, false, on and off as switches. Put the label in quotes.")
    return value


_Label = Annotated[str, BeforeValidator(_refuse_boolean)]
_one_or_many = BeforeValidator(lambda v: [v] if isinstance(v, str | int) else v)
_Names = Annotated[tuple[str, ...], _one_or_many]


class ColumnNames(Settings):
    """The columns of a task's files. Its texts and label are found by their usual names unless given."""

    first: str | None = None
    second: str | None = None
    label: str | None = None
    id: str | None = None  # without it, rows are numbered from 1
    group: str | None = None  # ranking candidates, or rows that a `part` keeps together; default: first text
    slices: _Names = ()  # scores are also given for each value of these


class Join(Settings):
    """A second file that gives each row its label or one of its texts."""

    file: str
    key: str
    file_key: str | None = None  # the key's name in the second file, if different
    gives: Literal["first", "second", "label"]
    pick: str | None = None  # COLUMN or COLUMN.FIELD that lists which sentences of a joined list to keep


class Hub(Settings):
    """The name of a data set on the Hugging Face hub."""

    path: str = Field(pattern=r"^[\w-][\w.-]*/[\w.-]+$")
    name: str | None = None
    revision: str | None = None


class SplitSpec(Settings):
    """Where a task finds the rows of one split, such as train or dev."""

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


class TypeAndLabels(Settings):
    """The settings that a task shares with a model's head for it."""

    name: str
    type: str
    options: Options = Field(default_factory=dict, validate_default=True)  # of a researcher's own type
    labels: tuple[_Label, ...] = ()  # of two labels, the second is the positive one
    texts: Literal[1, 2] | None = None  # in a row, for a type that takes either
    thresholds: dict[str, float] = Field(default_factory=dict)  # a run fits them on dev
    targets: dict[str, TargetSpec] = Field(default_factory=dict)  # further questions about each row

    @field_validator("type")
    @classmethod
    def _require_known_type(cls, name: str) -> str:
        """Import nothing here, since a saved model's heads are checked by this too."""
        return name if TASK_TYPE.found(name) else require_choice(name, TASK_TYPES)

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any], about: ValidationInfo) -> dict[str, Any]:
        return TASK_TYPE.checked_options(about.data["type"], options) if "type" in about.data else {}

    @property
    def task_type(self) -> TaskType:
        return self._task_type({})

    def _task_type(self, aliases: dict[str, str]) -> TaskType:
        code = TASK_TYPES[self.type]
        options = None if self.type in TASK_TYPES else code.Options(**self.options)
        return code(self.labels, aliases, self.texts, self.thresholds, options)

    @property
    def other_targets(self) -> list[Target]:
        return [Target(name, spec) for name, spec in self.targets.items()]

    @property
    def marks_parts(self) -> bool:
        return any(spec.marks for spec in self.targets.values())

    @property
    def points_into_text(self) -> bool:
        """Whether labels or answers hold offsets, so that a text's spaces and line ends must stay."""
        return self.task_type.scores_tokens or self.marks_parts

    def fits(self, other: "TypeAndLabels") -> bool:
        """Say whether one head could serve both. Only a label's letter case and the order may differ."""
        own, others = ({label.lower() for label in one.labels} for one in (self, other))
        has_same_texts = self.task_type.reads_pairs == other.task_type.reads_pairs
        return (self.type, self.options) == (other.type, other.options) and has_same_texts and own == others


class TaskSpec(TypeAndLabels):
    """One dataset: where it is, how to read it and how to score it."""

    description: str = ""
    metrics: _Names = ()  # the first is primary; higher is better
    dropout: float = Field(0.1, ge=0, lt=1)
    splits: dict[str, _Split] = Field(min_length=1)
    generator: str | None = None

    columns: ColumnNames = ColumnNames()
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
    def task_type(self) -> TaskType:
        return self._task_type(self.aliases)

    @property
    def home(self) -> Path:
        """The folder of the YAML file."""
        return self._home

    def labelled(self, split: str) -> bool:
        """Say whether the task has this split, with labels."""
        return split in self.splits and split != UNLABELLED and self.splits[split].labelled

    def files(self, split: str) -> tuple[str, ...]:
        """List every file that the split needs."""
        return self.splits[split].files + ((self.join.file,) if self.join else ())

    def sliced_by(self, columns: Sequence[str]) -> Self:
        """Make a copy whose examples also carry these columns, if its files have them."""
        slices = tuple(dict.fromkeys([*self.columns.slices, *columns]))
        return self.model_copy(update={"columns": self.columns.model_copy(update={"slices": slices})})

    def without_labels(self) -> Self:
        """Make a copy to predict on, in which every row is read and no file of labels is needed."""
        splits = {name: split.model_copy(update={"labelled": False}) for name, split in self.splits.items()}
        join = None if self.join and self.join.gives == "label" else self.join
        return self.model_copy(update={"splits": splits, "join": join})

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(name := values.get("type"), str)):
            return values
        try:
            kind = TASK_TYPES.get(name) or TASK_TYPE.load(name, TASK_TYPES)
        except ValueError as error:
            raise ValueError(f"type: {error}") from None
        scorer = kind.scorer_class
        metrics = values.get("metrics") or scorer.default_metrics or list(scorer.formulas)[:1]
        metrics = [metrics] if isinstance(metrics, str) else metrics
        if isinstance(metrics, list) and metrics[0] in scorer.error_metrics:
            # The first must rise as a model improves.
            metrics = list(dict.fromkeys([scorer.default_metrics[0], *metrics]))
        takes_either = issubclass(kind, OneOrTwoTexts)
        if not takes_either and values.get("texts"):
            raise ValueError(f"texts: a {values['type']} task always has the same number of texts.")
        names_second = isinstance(values.get("columns"), dict) and values["columns"].get("second")
        return ({"texts": 2} if takes_either and names_second else {}) | values | {"metrics": metrics}

    @model_validator(mode="after")
    def _check_labels_and_metrics(self) -> Self:
        if self.thresholds:
            raise ValueError("thresholds are fitted on dev, and cannot be given.")
        self.task_type.check(self.metrics)
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("labels lists a name twice.")
        for name in self.aliases.values():
            if name not in self.labels:
                raise ValueError(f"aliases: '{name}' is not in labels. {suggestion(name, self.labels)}")
        known = self.task_type.scorer.formulas
        for metric in self.metrics:
            if metric not in known:
                raise ValueError(f"a {self.type} task has no metric '{metric}'. {suggestion(metric, known)}")
        return self

    @model_validator(mode="after")
    def _check_targets(self) -> Self:
        if self.targets and self.task_type.scores_tokens:
            raise ValueError(f"targets go with a task that answers for a whole row, not a {self.type} task.")
        for name, target in self.targets.items():
            if target.type == "sentences" and not self.task_type.reads_pairs:
                raise ValueError(f"targets.{name}: sentences are marked in the first text of a pair.")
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
