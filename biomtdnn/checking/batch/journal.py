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
    """A file of the rows checked so far: a line that names the model, and then one for each group."""

    def __init__(self, path: Path, model: dict[str, Any]) -> None:
        self.path, self._header = path, {"format": FORMAT, "model": model}

    def finished_groups(self) -> list[str]:
        """Return the fingerprints of the groups that this model has checked, in order."""
        records = (record for _, record in self._records())
        header = next(records, None)
        if header and check_version(header, self.path, FORMAT) != self._header:
            log.warning(
                "%s is from another model, release or options, so the review starts again.", self.path
            )
            return []
        return [record["group"] for record in records]

    def keep(self, groups: int) -> None:
        """Cut off all that follows the first `groups`, such as the half line that a killed run left."""
        end = (
            next((end for number, (end, _) in enumerate(self._records()) if number == groups), 0)
            if groups
            else 0
        )
        with self.path.open("ab") as stream:
            stream.truncate(end)
        if not end:
            self._append(self._header)

    def add(self, group: str, rows: list[CheckedRow]) -> None:
        self._append({"group": group, "rows": rows})

    def rows(self) -> Iterator[CheckedRow]:
        return (row for _, record in self._records() for row in record.get("rows", ()))

    def _append(self, record: dict[str, Any]) -> None:
        with self.path.open("ab") as stream:
            stream.write(json.dumps(record).encode() + b"\n")

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each whole line's record, after the offset at which the line ends."""
        if not self.path.exists():
            return
        with self.path.open("rb") as stream:
            for line in iter(stream.readline, b""):
                try:
                    record = json.loads(line)
                except ValueError:
                    return
                if line.endswith(b"\n"):
                    yield stream.tell(), record
