"""The review command."""

import argparse
import contextlib
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biomtdnn.cli.options import add_answer_options, add_encoding, add_model, add_second_reader, open_model
from biomtdnn.errors import BiomtdnnError

if TYPE_CHECKING:
    from biomtdnn.checking.checker import Checker
    from biomtdnn.data.summaries import SummaryRow
    from biomtdnn.files.archives import SourceFile

log = logging.getLogger(__name__)

_COLUMNS = ("note", "summary", "id", "label", "patient", "note_id")


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("review", help="check a table of summaries against their notes")
    add_model(parser)
    add = parser.add_argument
    add("file", metavar="FILE", help="JSON Lines, JSON, CSV, TSV, xlsx or Parquet; - for standard input")
    add("--output", metavar="FOLDER", type=Path, required=True)
    add("--overwrite", action="store_true", help="replace a finished review in that folder")
    add("--notes", metavar="PATH", help="an export, from which each row's patient or note_id picks its notes")
    add_encoding(parser)
    add("--flag-below", metavar="P", type=float, default=0.5, help="flag support of at most P; default: 0.5")
    add("--no-omissions", dest="omissions", action="store_false", help="do not look for what is left out")
    for name in ("faithfulness", "coverage"):
        add(
            f"--min-{name}", metavar="X", type=float, help=f"exit with status 3 if the mean {name} is below X"
        )
    add(
        "--faithful-label",
        type=str.lower,
        choices=("0", "1", "true", "false", "yes", "no"),
        help="the label of a faithful row, where labels do not say so themselves",
    )
    add_answer_options(parser)
    add_second_reader(parser)
    for name in _COLUMNS:
        add(f"--{name.replace('_', '-')}-column", metavar="NAME", help=f"default: {name}")
    parser.set_defaults(run=_review)


def _review(arguments: argparse.Namespace) -> None:
    from biomtdnn.data.summaries import label_meanings
    from biomtdnn.files.archives import SourceFile
    from biomtdnn.reports.review.announcing import announce
    from biomtdnn.reports.review.folder import ReviewFolder
    from biomtdnn.reports.review.gate import Gate

    gate = Gate(arguments.min_faithfulness, arguments.min_coverage)
    _refuse_clashes(arguments)
    if not (source := SourceFile.at(arguments.file, arguments.encoding)).exists():
        raise BiomtdnnError(f"There is no file {source.path}.")
    inputs = [source.path, *([SourceFile.at(arguments.notes).path] if arguments.notes else [])]
    folder = ReviewFolder(arguments.output.expanduser(), arguments.overwrite, inputs)
    folder.require_free()
    rows, about_notes = _read_rows(source, arguments)

    from importlib.metadata import version

    from biomtdnn.checking.batch.journal import Journal
    from biomtdnn.checking.batch.run import check_rows
    from biomtdnn.checking.checker import Checker
    from biomtdnn.inference.sharing import Workers
    from biomtdnn.reports.review.outputs import write_outputs

    workers = Workers()
    workers.require_shared_input(arguments.file)
    with contextlib.ExitStack() as held:
        checker = Checker(open_model(arguments, workers), arguments.task, arguments.omissions)
        if gate.coverage is not None:
            _require_coverage(checker)
        workers.from_main(lambda: folder.claim(held))
        model = checker.model | {"version": version("biomtdnn")}
        model |= {name: getattr(arguments, name) for name in ("task", "linker", "omissions")}
        journal = Journal(folder.journal, model)
        check_rows(checker, rows, journal, workers)
        if workers.is_main:
            with folder.finishing() as drafts:
                report = write_outputs(
                    drafts,
                    journal.rows,
                    model,
                    arguments.flag_below,
                    label_meanings(arguments.faithful_label),
                    lambda report: about_notes | gate.outcome(report),
                )
            print(json.dumps(report))
            announce(report, folder.path)


def _refuse_clashes(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.flag_below <= 1:
        raise BiomtdnnError(f"--flag-below is a probability from 0 to 1, not {arguments.flag_below}.")
    if arguments.min_coverage is not None and not arguments.omissions:
        raise BiomtdnnError("--min-coverage needs the omissions that --no-omissions turns off.")
    if arguments.notes is not None and (arguments.note_column or arguments.notes in ("", "-")):
        raise BiomtdnnError("--notes names a file or a folder, which takes the place of --note-column.")
    if not arguments.notes and (arguments.patient_column or arguments.note_id_column):
        raise BiomtdnnError("--patient-column and --note-id-column pick notes, so they need --notes.")


def _read_rows(
    source: "SourceFile", arguments: argparse.Namespace
) -> tuple[Iterable["SummaryRow"], dict[str, Any]]:
    """Find every fault before the model loads. Give the rows, and what the report says of their export."""
    from biomtdnn.data.notes.note_files import stream_notes
    from biomtdnn.data.summaries import label_meanings, read_summaries
    from biomtdnn.data.summary_notes import with_notes
    from biomtdnn.data.tables.tables import read_ahead
    from biomtdnn.reports.review.announcing import ask_about_labels

    columns = {name: getattr(arguments, f"{name}_column") for name in _COLUMNS}
    trial, table = (read_summaries(one, columns, bool(arguments.notes)) for one in source.twice())
    labels = set[str]()

    def look_at(row: "SummaryRow") -> None:
        labels.add(row.label[:10])
        if row.is_claim and arguments.min_coverage is not None:
            problem = f"Row {row.number} is a single statement, which has no coverage for --min-coverage."
            raise BiomtdnnError(problem, "If these are whole summaries, call their column 'summary'.")

    if not read_ahead(map(look_at, trial)):
        raise BiomtdnnError(f"{source} has no rows to check.")
    ask_about_labels(labels - set(label_meanings(arguments.faithful_label)))
    if not arguments.notes:
        return table, {}
    rows, export = with_notes(list(table), stream_notes(arguments.notes), arguments.notes)
    counts = "{in_export:,} notes, of which the table needs {kept:,} ({read_in_part:,} read in part)"
    counts += "; {not_read:,} more not read, {left_out:,} left out"
    log.info("%s: %s.", arguments.notes, counts.format_map(export.report()))
    if all(row.problem for row in rows):
        raise BiomtdnnError(
            f"No row has notes to be checked against. Row {rows[0].number}: {rows[0].problem}"
        )
    return rows, {"notes": export.report()}


def _require_coverage(checker: "Checker") -> None:
    if not checker.looks_for_omissions:
        problem = "This model cannot look for omissions, so it gives no coverage for --min-coverage."
        raise BiomtdnnError(problem, "Use the model 'checker', or leave the option out.")
