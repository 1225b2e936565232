"""What only workbooks and Parquet files can hold, and their limits."""

import datetime
import gzip
import io

import pyarrow as pa
import pytest

from biomtdnn.data.loading import load_split
from biomtdnn.data.pairs import read_pairs
from biomtdnn.data.tables import tables, workbooks
from biomtdnn.data.tables.parquet import read_parquet
from biomtdnn.data.tables.rows import WantedColumns
from biomtdnn.errors import BiomtdnnError
from tests.data.variants import ROWS, delimited, parquet, with_xml, workbook


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        return list(read_pairs(tmp_path / name, single=True))

    return read


@pytest.mark.parametrize(
    ("value", "format", "text"),
    [
        (0, "General", "0"),
        (38.5, "General", "38.5"),
        (999_999_999_999_999, "General", "999999999999999"),
        (0.35, "0%", "35%"),
        (True, "General", "True"),
        (datetime.datetime(2024, 1, 2, 8, 30), "m/d/yy h:mm", "2024-01-02 08:30:00"),
        (datetime.time(8, 30), "h:mm", "08:30:00"),
        ("one_x000D_\ntwo", "General", "one\r\ntwo"),
    ],
)
def test_a_cell_that_is_not_plain_text(read, value, format, text):
    def edit(book):
        book.active["A2"].number_format = format

    assert [e.first for e in read("a.xlsx", workbook(edit, Sheet1=[["text"], [value]]))] == [text]


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.csv"])
def test_a_file_without_a_header_takes_the_tasks(own_task, tmp_path, name):
    csv = "sep=;\n" + delimited(ROWS, ";")
    (tmp_path / name).write_bytes(workbook(Sheet1=ROWS) if name.endswith("xlsx") else csv.encode())
    split = {"files": name, "header": ["key", "premise", "hypothesis", "label"]}
    spec = own_task(labels=["entailment", "neutral", "contradiction"], splits={"train": split})
    assert [(e.first, e.second, e.label) for e in load_split(spec, "train").examples] == [r[1:] for r in ROWS]


def test_sheets_serve_as_splits(own_task, tmp_path):
    header = ("premise", "hypothesis", "label")
    book = workbook(A=[header, ("a", "b", "absent")], B=[header, ("c", "d", "present")])
    (tmp_path / "book.xlsx").write_bytes(book)
    dev = load_split(own_task(splits={"train": "book.xlsx#A", "dev": "book.xlsx#B"}), "dev")
    assert (dev.source, [e.first for e in dev.examples]) == ("book.xlsx#B", ["c"])


def test_a_workbook_past_a_limit_is_refused(read, monkeypatch):
    book = workbook(Sheet1=[["text"], ["a"]])
    monkeypatch.setattr(workbooks, "MAX_SHEET_ROWS", 1000)
    with pytest.raises(BiomtdnnError, match="limit of 1,000 rows"):
        read("far.xlsx", with_xml(book, b'<row r="2"', b'<row r="9999999999"'))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2 * len(book))
    with pytest.raises(BiomtdnnError, match="unpacks to more than the limit"):
        read("big.xlsx", book)
    monkeypatch.setattr(tables, "MAX_HELD_BYTES", 100)
    with pytest.raises(BiomtdnnError, match="Give the path of the plain file"):
        read("big.xlsx.gz", gzip.compress(book))


def test_numbers_in_parquet_read_as_they_were_written(read, own_task, tmp_path):
    # pandas turns whole numbers into floats when one is missing.
    table = pa.table({"id": [7.0, float("nan")], "text": [123456789012345678, 0]})
    assert [(e.id, e.first) for e in read("a.parquet", parquet(table))] == [
        ("7", "123456789012345678"),
        ("2", "0"),
    ]
    with pytest.raises(BiomtdnnError, match="row 1: the id is a rounded"):
        read("a.parquet", parquet(pa.table({"id": [123456789012345678.0], "text": ["a"]})))
    scores = pa.table({"premise": ["a"], "hypothesis": ["b"], "score": pa.array([3.8], pa.float32())})
    (tmp_path / "b.parquet").write_bytes(parquet(scores))
    spec = own_task(type="similarity", labels=[], splits={"train": "b.parquet"})
    assert load_split(spec, "train").examples[0].label == 3.8


def test_one_large_row_group_is_streamed():
    class Counting(io.BytesIO):
        taken = 0

        def read(self, size):
            self.taken += size
            return super().read(size)

    table = pa.table({"text": [f"{number:0100}" for number in range(40_000)]})
    content = parquet(table, compression="none", use_dictionary=False, data_page_size=1 << 16)
    rows = read_parquet(stream := Counting(content), "a.parquet", WantedColumns({"first": ["text"]}))
    next(rows)
    assert 0 < stream.taken < len(content) / 8
    assert sum(1 for _ in rows) == 39_999
