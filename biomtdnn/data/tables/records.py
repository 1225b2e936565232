"""Formats in which every row names its own fields: JSON Lines, JSON and XML."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax import ContentHandler, SAXParseException

from biomtdnn.data.tables.rows import Row, Wanted
from biomtdnn.errors import BiomtdnnError

# Numbers stay as they were written, so that long ids are not rounded. pandas writes an empty cell as NaN.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_BETWEEN_OBJECTS = re.compile(r"[\s,]*")


def pick_fields(records: Iterable[tuple[str, Any]], wanted: Wanted) -> Iterator[Row]:
    """Rows from (place, mapping) pairs."""
    fields: list[str] | None = None
    for where, record in records:
        if not isinstance(record, dict):
            raise BiomtdnnError(f'{where}: each row must be an object, like {{"premise": "…"}}.')
        if list(record) != fields:
            fields = list(record)
            positions = wanted.locate(fields, where)
            if missing := wanted.missing(positions):
                raise BiomtdnnError(f"{where}: no field called {missing}. Rename yours, or name them.")
        yield Row(where, {role: record[fields[position]] for role, position in positions.items()})


def read_json_lines(lines: Iterable[tuple[int, str]], name: str, wanted: Wanted) -> Iterator[Row]:
    def parse() -> Iterator[tuple[str, Any]]:
        for number, line in lines:
            if line.strip():
                try:
                    # Files joined with `cat` keep their byte-order marks.
                    record = _DECODER.decode(line.removeprefix("\ufeff"))
                except (json.JSONDecodeError, RecursionError) as error:
                    raise _bad_json(name, number, error) from None
                yield f"{name}, line {number}", record

    return pick_fields(parse(), wanted)


def read_json(document: str, name: str, first_line: int, wanted: Wanted) -> Iterator[Row]:
    """An array of objects, or objects one after another. They are decoded one by one to know their lines."""

    def parse() -> Iterator[tuple[str, Any]]:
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
                raise _bad_json(name, at, error) from None
            yield f"{name}, line {line}", record

    return pick_fields(parse(), wanted)


def _bad_json(name: str, line: int, error: Exception) -> BiomtdnnError:
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = "nested too deeply"
    return BiomtdnnError(f"{name}, line {line}: not valid JSON ({cause}).")


class _XmlRows(ContentHandler):
    """Each child of the root is a row; its attributes and its own children are the fields."""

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


def read_xml(document: str, name: str, first_line: int, wanted: Wanted) -> Iterator[Row]:
    from defusedxml import DefusedXmlException, sax

    handler = _XmlRows()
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
    rows = (
        (f"{name}, line {first_line - 1 + line}", {key: "".join(parts) for key, parts in fields.items()})
        for line, fields in handler.rows
    )
    return pick_fields(rows, wanted)
