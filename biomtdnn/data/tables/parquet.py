"""Reads Parquet files, a few rows at a time."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from biomtdnn.data.tables.rows import Row, WantedColumns, value_as_text
from biomtdnn.errors import BiomtdnnError

_ROWS_A_BATCH = 256
_EXACT_FLOATS = 2**53


def read_parquet(stream: BinaryIO, name: str, wanted: WantedColumns) -> Iterator[Row]:
    try:
        # Without a buffer, a whole row group is read at once.
        table = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        schema = table.schema_arrow
        positions = wanted.locate(schema.names, name)
        if missing := wanted.missing(positions):
            hint = wanted.hint(schema.names)
            raise BiomtdnnError(f"{name}: no column called {missing}. Rename yours, or name them.{hint}")
        columns = {role: schema.names[position] for role, position in positions.items()}
        classes = _class_names(schema, columns.get("label"))
        number, read = 0, sorted(set(columns.values()))
        for batch in table.iter_batches(_ROWS_A_BATCH, columns=read, use_threads=False):
            values = [_column_values(batch[column]) for column in columns.values()]
            for cells in zip(*values, strict=True):
                number += 1
                yield _to_row(f"{name}, row {number}", dict(zip(columns, cells, strict=True)), classes)
    except (pa.ArrowException, OSError, OverflowError, ValueError):
        raise BiomtdnnError(
            f"{name} is not a Parquet file of UTF-8 text, or it is damaged or cut off. Write it again."
        ) from None


def _column_values(column: Any) -> list[Any]:
    if pa.types.is_float32(column.type):  # by way of its digits, or 3.8 would become 3.799999952316284
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = column.cast(pa.large_string())
    return column.to_pylist()


def _to_row(where: str, cells: dict[str, Any], classes: dict[int, str]) -> Row:
    if isinstance(cells.get("id"), float) and abs(cells["id"]) >= _EXACT_FLOATS:
        raise BiomtdnnError(f"{where}: the id is a rounded floating-point number. Store the column as text.")
    if classes and isinstance(cells["label"], int):
        cells["label"] = classes.get(cells["label"], cells["label"])
    texts = {role: value_as_text(cell) for role, cell in cells.items() if not isinstance(cell, list | dict)}
    return Row(where, cells | texts)


def _class_names(schema: Any, column: str | None) -> dict[int, str]:
    """Return the label names that Hugging Face's `datasets` stores for its numbers, where -1 is no label."""
    try:
        names = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]["names"]
    except (LookupError, TypeError, ValueError):
        return {}
    return dict(enumerate(names)) | {-1: "-"}
