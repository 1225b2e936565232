"""Reads one labelled spreadsheet for a head, with each row's patient or note."""

import collections
import logging
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import networkx

from biomtdnn.data.audit import folded
from biomtdnn.data.examples import Example
from biomtdnn.data.judged import (
    JUDGED_NAMES,
    JudgedOmission,
    PointedPassage,
    is_omission,
    judged_omission,
    pointed_passages,
)
from biomtdnn.data.notes.plain_notes import source_hash
from biomtdnn.data.summaries import (
    CORRECTION_NAMES,
    IS_FAITHFUL,
    TEXT_NAMES,
    SummaryRow,
    is_correction,
    summary_row,
)
from biomtdnn.data.tables.rows import ID_NAMES, Row, WantedColumns, column_names, normalise_label
from biomtdnn.data.tables.tables import read_whole_table
from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.data.task_types import TaskType
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

log = logging.getLogger(__name__)

# The widest kind of group comes first, since a patient's notes resemble each other too.
_GROUP_NAMES = ("patient", "patient_id", "subject_id", "mrn", "note_id", "document_id", "note", "group")
_TEXTS = {"first": "note", "second": "summary"}
_LARGEST_SHARE = 1 / 3  # of the rows, in a group that is made by joining others
FEWEST_ROWS, FEWEST_GROUPS = 30, 6  # that adapt needs. The review page tells its user so.
FALSE = "false, of either kind"  # the label of a statement that is only said to be unfaithful


@dataclass(frozen=True)
class LabelledRows:
    """The rows that a user gives to adapt, each in a group whose rows are held out together."""

    examples: list[Example]  # their groups are numbers, so that no patient's id is held
    source: str
    grouped_by: str
    warnings: list[str]
    summaries: list[SummaryRow]  # the same rows as review reads them, if they are notes and statements
    pointed: list[list[PointedPassage]]  # for each of those
    omissions: list[JudgedOmission]  # which are not among the other rows


def why_too_few(
    rows: LabelledRows, own: Sequence[Example | JudgedOmission], name: str = "rows"
) -> str | None:
    groups = len({one.group for one in own})
    if len(own) >= FEWEST_ROWS and groups >= FEWEST_GROUPS:
        return None
    return (
        f"adapt needs {FEWEST_ROWS} {name} in {FEWEST_GROUPS} groups, and {rows.source} has "
        f"{len(own)} in {groups}, by {rows.grouped_by}. Add rows, or give another --group-column."
    )


def read_labelled_rows(
    file: SourceFile,
    head: TypeAndLabels,
    aliases: Mapping[str, str],
    can_check: bool,
    first: str | None = None,
    second: str | None = None,
    label: str | None = None,
    group: str | None = None,
) -> LabelledRows:
    """Read pairs or, if the head `can_check` them, notes and statements. The rest name unusual columns."""
    is_pair, group_names = head.task_type.reads_pairs, (group,) if group else _GROUP_NAMES
    names = {"first": column_names("first", first, not is_pair), "label": column_names("label", label)}
    names |= {"second": column_names("second", second)} if is_pair else {}
    groups: dict[str, tuple[str, ...]] = {f"group {name}": (name,) for name in group_names}
    optional: dict[str, tuple[str, ...]] = {"id": ID_NAMES} | ({} if group else groups)
    if can_check and not (first or second):
        names |= {role: names[role] + others for role, others in TEXT_NAMES.items()}
        optional |= {"note": TEXT_NAMES["first"], "summary": TEXT_NAMES["second"], **CORRECTION_NAMES}
        # A line with a record of several notes has no first text.
        names |= {"source": (*names["first"], "notes")}
        optional |= {"first": names["first"], **JUDGED_NAMES}
    rows = read_whole_table(file, WantedColumns(names | groups | optional, frozenset(optional)))
    if summaries := _as_summaries(rows):
        of_review = {word: "entailment" if is_so else FALSE for word, is_so in IS_FAITHFUL.items()}
        aliases = {**of_review, **aliases}
    spellings = {normalise_label(word): name for word, name in aliases.items() if word not in head.labels}
    task_type = replace(head.task_type, aliases=spellings)
    # Unless every row has one, a column called "note" holds comments.
    filled = {
        name: [bool(row.text(f"group {name}", allow_empty=True)) for row in rows] for name in group_names
    }
    column = next(
        (n for n, cells in filled.items() if any(cells) and (all(cells) or group or n != "note")), None
    )
    numbers, warnings = _groups(rows, column, by_note=bool(summaries))
    examples, omissions = [], []
    for number, (row, own_group) in enumerate(zip(rows, numbers, strict=True), 1):
        if summaries and is_omission(row):
            omissions.append(judged_omission(row, str(own_group)))
            continue
        texts = row.text("first"), row.text("second") if is_pair else None
        own_id = row.text("id", allow_empty=True) or str(number)
        examples.append(Example(own_id, *texts, _label(task_type, row), str(own_group)))
    grouped_by = f"the column '{column}'" if column else "shared text"
    log.info("%s has %d rows in %d groups, by %s.", file, len(rows), len(set(numbers)), grouped_by)
    summaries = [one for one in summaries if not is_omission(rows[one.number - 1])]
    pointed = [pointed_passages(rows[one.number - 1], one) for one in summaries]
    return LabelledRows(examples, file.title, grouped_by, warnings, summaries, pointed, omissions)


def _as_summaries(rows: list[Row]) -> list[SummaryRow]:
    """If the rows have notes and statements, make those their two texts, whatever pair stands beside them."""
    has_source = (
        rows[0].text("note", allow_empty=True) or rows[0].items("notes") or "first" not in rows[0].cells
    )
    has_text = rows[0].text("summary", allow_empty=True) or is_correction(rows[0])
    if not (has_source and (has_text or is_omission(rows[0]))):
        return []
    for row in rows:
        row.cells.pop("first", None)
        row.cells |= {role: row.cells.get(name) for role, name in _TEXTS.items() if name in row.cells}
    summaries = [summary_row(number, row) for number, row in enumerate(rows, 1)]
    if problem := next((one.problem for one in summaries if one.problem), None):
        raise BiomtdnnError(problem)
    for row, one in zip(rows, summaries, strict=True):
        row.cells["first"] = one.note or source_hash(one.notes)  # by which rows of one source stay together
    return summaries


def _label(task_type: TaskType, row: Row) -> str:
    try:
        return task_type.reader.parse_label(row)
    except BiomtdnnError as error:
        # Its own remedy is for a task's YAML file, which adapt does not take.
        raise BiomtdnnError(error.problem, error.remedy and "Correct it, or remove the row.") from None


def _groups(rows: list[Row], column: str | None, by_note: bool) -> tuple[list[int], list[str]]:
    """Number the rows' groups, and join those that share text. Warn where that would leave too few."""
    advice = "Fill it in, or name another column with --group-column."
    advised = (replace(row, if_empty=advice) for row in rows) if column else rows
    own = (row.text(f"group {column}" if column else "first") for row in advised)
    numbers, warnings = _numbered([folded(text) for text in own]), []
    links = (
        {"note": ["group note"], "whole text": ["first", "second"]} if column else {"hypothesis": ["second"]}
    )
    for what, roles in ({"note": ["first"]} if by_note else links).items():
        joined = networkx.utils.UnionFind()
        for number, row in zip(numbers, rows, strict=True):
            if any(texts := tuple(folded(row.text(role, allow_empty=True)) for role in roles)):
                joined.union(number, texts)
        wider = _numbered([joined[number] for number in numbers])
        if by_note or _largest(wider) <= max(_largest(numbers), _LARGEST_SHARE * len(rows)):
            numbers = wider
        else:
            warnings.append(
                f"Rows that share a {what} are too many to keep together, so the gain may be flattered."
            )
    return numbers, warnings


def _numbered(keys: list[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _largest(groups: list[int]) -> int:
    return max(collections.Counter(groups).values(), default=0)
