"""Finds the columns of a labelled file that has no YAML file to say what type of task it holds."""

from collections.abc import Mapping, Sequence

from biomtdnn.data.tables.rows import ID_NAMES, WantedColumns, column_names, normalise_name
from biomtdnn.data.task_types.span import SpanAnswering
from biomtdnn.data.task_types.tagging import Tagging

_Names = Mapping[str, Sequence[str]]

_PREMISE, _TEXT = column_names("first", None), column_names("first", None, single=True)
_SPAN = SpanAnswering.column_names
_USUAL = {"first": _PREMISE + _TEXT, "label": column_names("label", None)}
_QUESTIONS = {"first": _SPAN["first"] + _TEXT, "second": _SPAN["second"], "label": _SPAN["label"]}
# All but "second" only tell the task types by which name a column was found.
_BESIDE_USUAL = {
    "second": column_names("second", None),
    "premise": _PREMISE,
    "class": ("label", "gold_label"),
}

# A layout is the columns that a header must have, and those that it may. The first that fits is used.
_LAYOUTS: Sequence[tuple[_Names, _Names]] = (
    (_USUAL, _BESIDE_USUAL),
    (_USUAL | {"label": ("labels",)}, _BESIDE_USUAL | {"class": ("labels",), "labels": ("labels",)}),
    (_QUESTIONS, {"premise": _QUESTIONS["first"], "answers": _SPAN["label"]}),
    (_USUAL | Tagging.column_names, {}),
)


class _AnyLayout(WantedColumns):
    def locate(self, header: Sequence[str], where: str) -> dict[str, int]:
        titles = set(map(normalise_name, header))

        def fits(needed: _Names, spared: frozenset[str]) -> bool:
            return all(titles & set(map(normalise_name, needed[role])) for role in needed.keys() - spared)

        fitting = (
            one for spared in (frozenset[str](), self.optional) for one in _LAYOUTS if fits(one[0], spared)
        )
        needed, others = next(fitting, _LAYOUTS[0])
        return WantedColumns({**needed, **others, "id": ID_NAMES}).locate(header, where)


def plain_columns(may_lack_labels: bool, keeps_space: bool) -> WantedColumns:
    return _AnyLayout(_USUAL, frozenset({"label"} if may_lack_labels else ()), keeps_space)
