"""Keeps an unfinished review's rows on disk, so that it can be resumed and need not be held in memory."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biomtdnn.checking.batch.rows import CheckedRow
from biomtdnn.files.storage import check_version

log = logging.getLogger(__name__)

FORMAT = 2  # the verdicts of format 1 lack fields and could be wrong, so its rows are checked again


class Journal:
    """A file of the rows checked so far, after a line that names the model.

    A group of rows is a line for each, and then a line with its fingerprint, without which they do not
    count. A record's notes have a line of their own, before the first row that was checked against them.
    """

    def __init__(self, path: Path, model: dict[str, Any]) -> None:
        self.path, self._header = path, {"format": FORMAT, "model": model}
        self._rows: dict[int, int] = {}  # where the line of each row starts, by its number
        self._records: dict[str, int] = {}  # and that of each record, by its key

    def finished_groups(self) -> list[str]:
        """Return the fingerprints of the groups that this model has checked, in order."""
        entries = (entry for _, _, entry in self._entries())
        header = next(entries, None)
        if header and check_version(header, self.path, FORMAT) != self._header:
            log.warning(
                "%s is from another model, release or options, so the review starts again.", self.path
            )
            return []
        return [entry["group"] for entry in entries if "group" in entry]

    def keep(self, groups: int) -> None:
        """Cut off all that follows the first `groups`, such as the half line that a killed run left."""
        end, entries = 0, self._entries()
        while groups:
            start, end, entry = next(entries)
            self._remember(start, entry)
            groups -= "group" in entry
        with self.path.open("ab") as stream:
            stream.truncate(end)
        if not end:
            self._append(self._header)

    def add(self, group: str, rows: list[CheckedRow]) -> None:
        for row in rows:
            if "notes" in row and row["record"] not in self._records:
                self._append({"record": row["record"], "notes": row["notes"]})
            self._append({key: value for key, value in row.items() if key != "notes"})
        self._append({"group": group})

    def rows(self) -> Iterator[CheckedRow]:
        """Yield the rows in the table's order, in whatever order they were checked."""
        with self.path.open("rb") as stream:

            def read(start: int) -> dict[str, Any]:
                stream.seek(start)
                return json.loads(stream.readline())

            for number in sorted(self._rows):
                row = read(self._rows[number])
                yield row | read(self._records[row["record"]]) if "record" in row else row

    def _remember(self, start: int, entry: dict[str, Any]) -> None:
        if "row" in entry:
            self._rows[entry["row"]] = start
        elif "record" in entry:
            self._records[entry["record"]] = start

    def _append(self, entry: dict[str, Any]) -> None:
        with self.path.open("ab") as stream:
            self._remember(stream.tell(), entry)
            stream.write(json.dumps(entry).encode() + b"\n")

    def _entries(self) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Yield each whole line's entry, after the offsets at which the line starts and ends."""
        if not self.path.exists():
            return
        with self.path.open("rb") as stream:
            for line in iter(stream.readline, b""):
                try:
                    entry = json.loads(line)
                except ValueError:
                    return
                if line.endswith(b"\n"):
                    yield stream.tell() - len(line), stream.tell(), entry
