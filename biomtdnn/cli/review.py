"""The review command."""

import argparse
import contextlib
import json
import logging
from pathlib import Path
from typing import Any

from biomtdnn.cli.options import add_answer_options, add_encoding, add_model, add_second_reader, open_model
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_COLUMNS = ("note", "summary", "id", "label")


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("review", help="check a table of summaries against their notes")
    add_model(parser)
    parser.add_argument(
        "file", metavar="FILE", help="JSON Lines, JSON, CSV, TSV, xlsx or Parquet; - for standard input"
    )
    parser.add_argument("--output", metavar="FOLDER", type=Path, required=True)
    parser.add_argument("--overwrite", action="store_true", help="replace a finished review in that folder")
    add_encoding(parser)
    parser.add_argument(
        "--flag-below", metavar="P", type=float, default=0.5, help="flag support of at most P; default: 0.5"
    )
    parser.add_argument(
        "--no-omissions", dest="omissions", action="store_false", help="do not look for what is left out"
    )
    add_answer_options(parser)
    add_second_reader(parser)
    for name in _COLUMNS:
        parser.add_argument(f"--{name}-column", metavar="NAME", help=f"default: {name}")
    parser.set_defaults(run=_review)


def _review(arguments: argparse.Namespace) -> None:
    from biomtdnn.data.summaries import read_summaries
    from biomtdnn.data.tables.tables import read_ahead
    from biomtdnn.files.archives import SourceFile
    from biomtdnn.reports.review.folder import ReviewFolder

    folder = ReviewFolder(arguments.output.expanduser(), arguments.overwrite)
    source = SourceFile.at(arguments.file, arguments.encoding)
    if not 0 <= arguments.flag_below <= 1:
        raise BiomtdnnError(f"--flag-below is a probability from 0 to 1, not {arguments.flag_below}.")
    if not source.exists():
        raise BiomtdnnError(f"There is no file {source.path}.")
    folder.require_free(source.path)
    columns = [getattr(arguments, f"{name}_column") for name in _COLUMNS]
    trial, table = source.twice()
    if not read_ahead(read_summaries(trial, *columns)):
        raise BiomtdnnError(f"{source} has no rows.")

    from importlib.metadata import version

    from biomtdnn.checking.batch.journal import Journal
    from biomtdnn.checking.batch.run import check_rows
    from biomtdnn.checking.checker import Checker
    from biomtdnn.inference.sharing import Workers
    from biomtdnn.reports.review.outputs import write_outputs

    workers = Workers()
    workers.require_shared_input(arguments.file)
    with contextlib.ExitStack() as held:
        engine = open_model(arguments, workers)
        checker = Checker(engine, arguments.task, arguments.omissions)
        workers.from_main(lambda: folder.claim(source.path, held))
        model = checker.model | {"version": version("biomtdnn")}
        model |= {name: getattr(arguments, name) for name in ("task", "precision", "linker", "omissions")}
        journal = Journal(folder.journal, model)
        check_rows(checker, read_summaries(table, *columns), journal, workers)
        if workers.is_main:
            with folder.finishing() as drafts:
                report = write_outputs(drafts, journal.rows, model, arguments.flag_below)
            _announce(report, folder.path)


def _announce(report: dict[str, Any], folder: Path) -> None:
    from biomtdnn.data.summaries import IS_FAITHFUL

    print(json.dumps(report))
    checked = report["rows"] - report["rows_not_checked"]
    causes = "Each has its cause under 'error' or 'reason' in the verdicts."
    if not checked:
        raise BiomtdnnError(f"No row could be checked. {causes}")
    if report["rows_not_checked"]:
        log.warning("%d rows could not be checked. %s", report["rows_not_checked"], causes)
    if count := report.get("rows_with_unknown_label"):
        log.warning(
            "%d rows are not scored, starting with row %d, since their label is none of: %s. "
            "In a CSV file, see whether a comma outside quotation marks has cut the summary short.",
            *(count, report["first_row_with_unknown_label"], ", ".join(IS_FAITHFUL)),
        )
    if scores := report.get("labelled"):
        counts = scores["errors"], scores["faithful"]
        log.info("Flag below  Errors caught (of %d)  False alarms (of %d)", *counts)
        for row in scores["thresholds"]:
            log.info("%10s  %13d  %20d", *row.values())
    page = folder / "review.html"
    log.info("Flagged %d of the %d rows checked. Open %s.", report["rows_flagged"], checked, page)
