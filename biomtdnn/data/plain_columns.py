"""Finds the columns of a labelled file that has no YAML file to say what type of task it holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from biomtdnn.data.tables.rows import CARRIED, ID_NAMES, Row, WantedColumns, column_names, normalise_name
from biomtdnn.data.task_types.span import SpanReader
from biomtdnn.data.task_types.tagging import TaggingReader

_Names = Mapping[str, Sequence[str]]

_PREMISE, _TEXT = column_names("first", None), column_names("first", None, single=True)
_SPAN, _SPANS = SpanReader.column_names, TaggingReader.column_names["label"]
_USUAL = {"first": _PREMISE + _TEXT, "label": column_names("label", None)}
_QUESTIONS = _SPAN | {"first": _SPAN["first"] + _TEXT}
_PAIR = {"second": column_names("second", None), "premise": _PREMISE}
_ANSWER_EXTRAS = SpanReader.optional_columns | {"premise": _QUESTIONS["first"], "answers": _SPAN["label"]}

# A layout is the columns that a header must have, and those that it may. The first that fits is used.
# Most of the latter repeat a column under another role, which tells the task types how it was named.
_LAYOUTS: Mapping[str, tuple[_Names, _Names]] = {
    "usual": (_USUAL, _PAIR | {"class": ("label", "gold_label")}),
    "labels": (_USUAL | {"label": ("labels",)}, _PAIR | {"class": ("labels",), "labels": ("labels",)}),
    "answers": (_QUESTIONS, _ANSWER_EXTRAS),
    "spans": (_USUAL | {"label": _SPANS}, {"spans": _SPANS}),
}


@dataclass(frozen=True)
class _AnyLayout(WantedColumns):
    layouts: Sequence[tuple[_Names, _Names]] = tuple(_LAYOUTS.values())
    slice_by: Sequence[str] = ()

    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        titles = set(map(normalise_name, header))

        def fits(needed: _Names, spared: Iterable[str]) -> bool:
            return all(titles & set(map(normalise_name, needed[role])) for role in needed.keys() - spared)

        fitting = (one for spared in ((), self.optional) for one in self.layouts if fits(one[0], spared))
        needed, others = next(fitting, self.layouts[0])
        carried = {CARRIED + name: (name,) for name in self.slice_by}
        return WantedColumns({**needed, **others, **carried, "id": ID_NAMES}).locate(header, where)

    def hint(self, fields: Iterable[str]) -> str:
        return super().hint(fields) or " A column for each label needs a YAML file with `type: multilabel`."


def plain_columns(
    may_lack_labels: bool, keeps_space: bool, like: Row | None, slice_by: Sequence[str]
) -> WantedColumns:
    """Ask for the columns of any layout, or for those of the layout of `like`, a row of another split."""
    optional = frozenset({"label"} if may_lack_labels else ())
    if like is None:
        return _AnyLayout(_USUAL, optional, keeps_space, slice_by=slice_by)
    layout = next((own for role, own in _LAYOUTS.items() if role in like.cells), _LAYOUTS["usual"])
    return _AnyLayout(layout[0], optional, keeps_space, layouts=[layout], slice_by=slice_by)
