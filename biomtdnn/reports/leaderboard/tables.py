"""This module writes the leaderboard's five files, and lays out the Markdown and CSV ones."""

import csv
import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from biomtdnn.files.storage import write_text
from biomtdnn.inference.writers import as_text
from biomtdnn.reports import published
from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.latex import as_latex
from biomtdnn.reports.leaderboard.leaderboard_page import as_html
from biomtdnn.reports.leaderboard.rows import BoardRow, group_into_boards
from biomtdnn.reports.leaderboard.winners import winners

log = logging.getLogger(__name__)

LEADERBOARD_FORMAT = 1

_CSV_COLUMNS = (
    *("task", "system", "encoder", "terminology", "split", "source", "metric", "mean", "spread", "seeds"),
    *("examples", "fingerprint", "low", "high"),
    *("against", "difference", "difference_low", "difference_high", "p", "holm_p", "folder"),
)


def write_leaderboard(rows: list[BoardRow], folder: Path) -> str:
    """Write the leaderboard in every format, and return the Markdown."""
    record = {
        "format": LEADERBOARD_FORMAT,
        "measured": [asdict(row) for row in rows],
        "published": [dict(zip(published.COLUMNS, row, strict=True)) for row in published.ROWS],
    }
    texts = {
        "html": as_html(rows),
        "md": as_markdown(rows),
        "tex": as_latex(rows),
        "csv": _as_csv(rows),
        "json": json.dumps(record, indent=2) + "\n",
    }
    for suffix, text in texts.items():
        write_text(folder / f"leaderboard.{suffix}", text)
    log.info("Wrote %s, and its .md, .tex, .csv and .json.", folder / "leaderboard.html")
    return texts["md"]


def as_markdown(rows: list[BoardRow]) -> str:
    heading = "## Published, not measured here\n\nAccuracy after training on MedNLI.\n"
    return "\n".join([measured_markdown(rows), heading, markdown_table(published.COLUMNS, published.ROWS)])


def measured_markdown(rows: list[BoardRow]) -> str:
    return _findings(rows) + (
        "## Measured\n\nPercent: mean ± standard deviation over seeds. Dev chose each run's epoch.\n\n"
        f"{_means_table(rows)}\n## Intervals and paired tests\n\n{_intervals_table(rows)}"
    )


def _findings(rows: list[BoardRow]) -> str:
    lines = [
        " ".join([f"{one.board.data}, {one.split}:", one.headline, *one.reasons])
        for one in winners(group_into_boards(rows))
    ]
    items = "".join(f"- {escape_markdown(line)}\n" for line in lines)
    return items and f"## Which is best\n\n{items}\n"


def _means_table(rows: list[BoardRow]) -> str:
    splits = list(dict.fromkeys(["dev", "test", *(split for row in rows for split in row.scores)]))
    header = ["Data", "Metric", "System", *map(str.capitalize, splits), "Seeds", "Rows"]
    cells = []
    for row in rows:
        means = [notation.mean_and_spread(row.scores.get(split)) for split in splits]
        sizes = " / ".join(str(row.scores[split].examples) for split in splits if split in row.scores)
        details = [len(row.seeds), sizes, row.encoder, row.terminology or "none", notation.folders(row)]
        cells.append([row.data, row.metric, row.name, *means, *details])
    return markdown_table([*header, "Encoder", "Terminology", "Folder"], cells)


def _intervals_table(rows: list[BoardRow]) -> str:
    """Tabulate the intervals and paired tests, and say why any is missing."""
    cells, missing = [], defaultdict(list)
    for board in group_into_boards(rows):
        for split in board.tabled_splits:
            for row, score in board.scores(split):
                if score.why_no_interval:
                    missing[score.why_no_interval].append(f"{board.data} {split}")
                if score.interval or score.comparison:
                    estimate = notation.percent(score.mean), notation.interval(score.interval)
                    tested = [""] * 3
                    if test := score.comparison:
                        tested = [test.against, notation.difference(test), notation.p_value(test.holm_p)]
                    cells.append([split, board.data, row.name, *estimate, row.interval_covers, *tested])
    header = ["Split", "Data", "System", "Mean", "95% interval", "Covers", "Against", "Difference", "Holm p"]
    parts = [f"{notation.METHOD}\n", markdown_table(header, cells)] if cells else []
    for reason, places in missing.items():
        where = escape_markdown(", ".join(dict.fromkeys(places)))
        parts.append(f"Rows of {where} have no interval where {reason}.\n")
    return "\n".join(parts)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [["" if cell is None else escape_markdown(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in cells)


def escape_markdown(cell: str) -> str:
    """Escape what Markdown would read as markup. An underscore inside a word is safe as it is."""
    return re.sub(r"[\\|<>\[\]*`&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(cell.split()))


def _as_csv(rows: list[BoardRow]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(_CSV_COLUMNS)
    for row in rows:
        for split, score in row.scores.items():
            cells: list[object] = [row.task, row.name, row.encoder, row.terminology, split, score.source]
            cells += [row.metric, score.mean, score.spread, len(row.seeds), score.examples, score.fingerprint]
            cells += astuple(score.interval) if score.interval else [None] * 2
            if test := score.comparison:
                cells += [test.against, test.difference, *astuple(test.interval), test.p, test.holm_p]
            cells += [None] * (len(_CSV_COLUMNS) - len(cells) - 1)
            cells.append(notation.folders(row))
            writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return out.getvalue()
