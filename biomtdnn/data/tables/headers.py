"""Deals with a table's header where it is missing, or stands again among the rows."""

import logging
from collections.abc import Mapping, Sequence

from biomtdnn.data.tables.rows import WantedColumns, normalise_name
from biomtdnn.errors import BiomtdnnError

HEADER_WITHIN_LINES = 50

log = logging.getLogger(__name__)


class RepeatedHeaders:
    """A filter for the header rows inside a table that was joined from several."""

    def __init__(self, wanted: WantedColumns, header: Sequence[str], positions: Mapping[str, int]) -> None:
        self._wanted, self._positions = wanted, positions
        self._header = [normalise_name(title) for title in header]
        required = [names for role, names in wanted.names.items() if role not in wanted.optional]
        self._required = [set(map(normalise_name, names)) for names in required]
        titles = [*header, *(name for names in wanted.names.values() for name in names)]
        self._titles = {title.strip().casefold() for title in titles} - {""}

    def skip(self, cells: Sequence[str], where: str) -> bool:
        """Say whether the row repeats the header. Refuse a header that moves the columns."""
        if len(self._header) < 2 or self._titles.isdisjoint(cell.strip().casefold() for cell in cells):
            return False
        plain = [normalise_name(cell) for cell in cells]
        if plain[: len(self._header)] != self._header:
            # One column's name, such as "text", could as well be a value.
            if len(self._required) < 2 or any(names.isdisjoint(plain) for names in self._required):
                return False
            found = self._wanted.locate(cells, where)
            if found.items() < self._positions.items():
                return False
            if found != self._positions:
                raise BiomtdnnError(
                    f"{where} is a second header, with other columns or another order than the first. "
                    "Keep one header, with every row in its order."
                )
        log.warning("%s repeats the header; it is not read as a row.", where)
        return True


def no_header_error(name: str, missing: str, hint: str, lines: str = "lines") -> BiomtdnnError:
    # The columns found are not listed: without a header, they would be a patient's text.
    return BiomtdnnError(
        f"{name}: no column called {missing} in the first {HEADER_WITHIN_LINES} {lines}. "
        f"Add or rename the header, or name your own columns.{hint}"
    )
