"""Reads a file of JSON, or of one JSON value a line. The second kind is never held whole."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from biomtdnn.data.notes.decoding import MAX_JSON_CHARACTERS, numbered_lines
from biomtdnn.data.tables.records import read_json
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile


def parse_json(text: str, where: str, first_line: int = 1) -> Any:
    """Return the value, or else the error. Numbers stay as they were written, so that 1.50 keeps its zero."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        return BiomtdnnError(f"{where}, line {line}: not valid JSON ({error.msg.removesuffix(' at')}).")
    except RecursionError:
        return BiomtdnnError(f"{where}, line {first_line}: not valid JSON (nested too deeply).")


def json_values(file: SourceFile) -> Iterator[tuple[str, Any]]:
    """Yield the place of each value, and the value or a BiomtdnnError."""
    name, lines = str(file), numbered_lines(file)
    number, line = next(((number, line) for number, line in lines if line.strip()), (1, ""))
    first = parse_json(line, name, number)
    is_lines = file.suffix in (".ndjson", ".jsonl") and line.strip() not in ("{", "[")
    if is_lines or not isinstance(first, BiomtdnnError):
        yield f"{name}, line {number}" if is_lines else name, first
        for number, line in lines:
            if line.strip():
                yield f"{name}, line {number}", parse_json(line, name, number)
        return
    pieces, size = [], 0
    for _, piece in chain([(number, line)], lines):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_JSON_CHARACTERS:
            problem = f"it is past the limit of {MAX_JSON_CHARACTERS:,} characters for JSON."
            raise BiomtdnnError(problem, "Export it as NDJSON, which is read line by line.")
    if line.lstrip().startswith("{"):  # jq writes several objects one after another
        values = list(read_json("".join(pieces), name, number))
        yield from values if len(values) > 1 else [(name, values[0][1])]
    else:
        yield name, parse_json("".join(pieces), name, number)
