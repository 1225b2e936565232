"""Reads the unlabelled texts that a model is to predict on."""

import logging
from collections.abc import Iterator
from pathlib import Path

from biomtdnn.data.examples import Example
from biomtdnn.data.tables.rows import CARRIED, ID_NAMES, WantedColumns, column_names
from biomtdnn.data.tables.tables import read_table
from biomtdnn.data.task_types import TaskType
from biomtdnn.files.archives import SourceFile

log = logging.getLogger(__name__)


def read_pairs(
    path: str | Path,
    *,
    single: bool = False,
    task_type: TaskType | None = None,
    is_exact: bool = False,
    first: str | None = None,
    second: str | None = None,
    id: str | None = None,
    needs_ids: bool = False,
    keep: str | None = None,
    encoding: str | None = None,
) -> Iterator[Example]:
    """Yield one example for each row of a file ("-" is standard input), as the rows are read.

    `first`, `second` and `id` name columns that have unusual names. A row with no id gets its number, from 1.
    `keep` names columns to carry along, between commas, or is "all". `is_exact` keeps the texts' spaces.
    """
    names: dict[str, tuple[str, ...]] = {"id": (id,) if id else ID_NAMES}
    for role, given in [("first", first)] if single else [("first", first), ("second", second)]:
        own = task_type.reader.column_names.get(role, ()) if task_type and not given else ()
        names[role] = own + column_names(role, given, single)
    kept = [] if keep in (None, "all") else [name.strip() for name in str(keep).split(",")]
    names |= {CARRIED + name: (name,) for name in kept}
    optional = frozenset([] if id or needs_ids else ["id"])
    wanted = WantedColumns(names, optional, keeps_space=is_exact, carries_all=keep == "all")
    has_ids = warned = False
    first_gap = None
    for number, row in enumerate(read_table(SourceFile.at(path, encoding), wanted), 1):
        own_id = row.text("id", allow_empty=not needs_ids)
        has_ids, first_gap = has_ids or bool(own_id), first_gap or (None if own_id else row.where)
        if has_ids and first_gap and not warned:
            log.warning("%s has no id. Such rows get their number, which may be another row's id.", first_gap)
            warned = True
        first_text = row.text("first", keep_space=is_exact)
        texts = first_text, None if single else row.text("second", keep_space=is_exact)
        roles = [role for role in row.cells if role.startswith(CARRIED)]
        carried = tuple((role.removeprefix(CARRIED), row.cells[role]) for role in roles)
        yield Example(own_id or str(number), *texts, carried=carried)
