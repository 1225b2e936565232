"""Reads the formats in which every row names its own fields: JSON Lines, JSON and XML."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from biomtdnn.data.tables.omission_lines import without_omissions
from biomtdnn.data.tables.rows import Row, WantedColumns
from biomtdnn.errors import BiomtdnnError

# Numbers stay as they were written, so that long ids are not rounded. pandas writes an empty cell as NaN.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")

Record = tuple[str, Any]  # a row's place, for messages, and its fields by name


def pick_fields(records: Iterable[Record], wanted: WantedColumns) -> Iterator[Row]:
    """Yield a row of each record's wanted fields, refusing a record that lacks a required one."""
    fields: list[str] | None = None
    if not any("omission" in names for names in wanted.names.values()):
        records = without_omissions(records, itemgetter(1))
    for number, (where, record) in enumerate(records):
        # A fault in the first record is most likely the whole file's.
        rule = wanted if number else replace(wanted, keeps_bad_rows=False)
        if not isinstance(record, dict):
            shape = f'{where}: each row must be an object, like {{"premise": "…"}}.'
            yield rule.bad_row(where, str(record) if isinstance(record, BiomtdnnError) else shape)
            continue
        if list(record) != fields:
            fields = list(record)
            positions = wanted.locate(fields, where)
            missing = wanted.missing(positions)
        cells = {role: record[fields[position]] for role, position in positions.items()}
        if missing:
            hint = wanted.hint(fields or ())
            problem = f"{where}: no field called {missing}. Rename yours, or name them.{hint}"
            yield rule.bad_row(where, problem, cells)
        else:
            yield Row(where, cells)


def read_json_lines(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Record]:
    for number, line in lines:
        if line.strip():
            try:
                # Files joined with `cat` keep their byte-order marks.
                record = _DECODER.decode(line.removeprefix("\ufeff"))
            except (json.JSONDecodeError, RecursionError) as error:
                record = _json_error(name, number, error)  # the reader of the fields raises or keeps it
            yield f"{name}, line {number}", record


def read_json(document: str, name: str, first_line: int) -> Iterator[Record]:
    """Decode an array of objects, or objects one after another, singly so that each one's line is known."""
    body = document.strip()
    array = body.startswith("[")
    line, counted, position = first_line, 0, int(array)
    while True:
        position = _BETWEEN_OBJECTS.match(body, position).end()  # type: ignore[union-attr]
        if position == len(body) - array and body.endswith("]") == array:
            return
        line, counted = line + body.count("\n", counted, position), position
        try:
            record, position = _DECODER.raw_decode(body, position)
        except (json.JSONDecodeError, RecursionError) as error:
            at = first_line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            raise _json_error(name, at, error) from None
        yield f"{name}, line {line}", record


def _json_error(name: str, line: int, error: Exception) -> BiomtdnnError:
    cause = "nested too deeply"
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return BiomtdnnError(f"{name}, line {line}: not valid JSON ({cause}).")


class _XmlRowCollector(ContentHandler):
    """Collects each child of the root as a row, whose fields are its attributes and its own children."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, dict[str, list[str]]]] = []
        self._open: list[str] = []

    def setDocumentLocator(self, locator: Any) -> None:
        self._position = locator

    def startElement(self, name: str, attrs: Any) -> None:
        self._open.append(name)
        if len(self._open) == 2:
            self.rows.append((self._position.getLineNumber(), {key: [value] for key, value in attrs.items()}))
        elif len(self._open) == 3:
            self.rows[-1][1].setdefault(name, []).append(" ")

    def endElement(self, name: str) -> None:
        self._open.pop()

    def characters(self, content: str) -> None:
        if len(self._open) > 2:
            self.rows[-1][1][self._open[2]].append(content)


def read_xml(document: str, name: str, first_line: int) -> Iterator[Record]:
    from defusedxml import DefusedXmlException, sax

    handler = _XmlRowCollector()
    try:
        parser = sax.make_parser()
        parser.setContentHandler(handler)
        handler.setDocumentLocator(parser)
        parser.feed(document)
        parser.close()
    except SAXParseException as error:
        line = first_line - 1 + (error.getLineNumber() or 1)
        raise BiomtdnnError(f"{name}, line {line}: not valid XML ({error.getMessage()}).") from None
    except DefusedXmlException:
        raise BiomtdnnError(f"{name} declares XML entities or an outside DTD. Remove its DOCTYPE.") from None
    for line, fields in handler.rows:
        yield f"{name}, line {first_line - 1 + line}", {key: "".join(parts) for key, parts in fields.items()}
