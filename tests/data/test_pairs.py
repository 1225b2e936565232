import csv
import gzip
import io
import json
import random
import sys

import pytest

from biomtdnn.data.pairs import read_pairs
from biomtdnn.data.tables import tables
from biomtdnn.data.tables.rows import MAX_ROW_CHARACTERS
from biomtdnn.errors import BiomtdnnError

ROWS = [("007", "Febrile, 39 °C", "NA"), ("123456789012345678", "null", "2024-01-02")]
RECORDS = [dict(zip(("id", "premise", "hypothesis"), row, strict=True)) for row in ROWS]
CSV = 'id,premise,hypothesis\n007,"Febrile, 39 °C",NA\n123456789012345678,null,2024-01-02\n'
TSV = "id\tpremise\thypothesis\n" + "".join("\t".join(row) + "\n" for row in ROWS)
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
XML = "".join(f'<p id="{i}"><premise>\n{a}\n</premise><hypothesis>{b}</hypothesis></p>' for i, a, b in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(e.id, e.first, e.second) for e in read_pairs(tmp_path / name, **options)]

    return read


SAME_ROWS = {
    "clean.csv": CSV,
    "clean.tsv": TSV,
    "clean.jsonl": JSONL,
    "clean.xml": f"<rows>{XML}</rows>",
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "lines.json": JSONL,
    "no-suffix": JSONL,
    "number-id.jsonl": JSONL.replace('"123456789012345678"', "123456789012345678"),
    "mednli-names.jsonl": JSONL.replace('"id"', '"pairID"').replace("premise", "sentence1"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "semicolons.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "tabs.csv": TSV,
    "capitals.csv": CSV.replace("id,premise,hypothesis", "Pair ID, PREMISE , Hypothesis"),
    "title.csv": "[Draft] Ward 7,,\n\n" + CSV,
    "empty-rows.csv": CSV.replace("\n", "\n,,\n\n"),
    "empty-columns.tsv": TSV.replace("\n", "\t\t\n"),
    "joined.tsv": TSV.replace("NA\n", "NA\nid\tpremise\thypothesis\n"),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_every_way_of_saving_gives_the_same_rows(read, name):
    assert read(name, SAME_ROWS[name]) == ROWS


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_whatever_the_csv_module_writes_is_read_back(read, separator, quoting):
    rng = random.Random(0)
    pieces = ["a", "é", '"', ",", ";", " ", "\n", "\\"]
    texts = [f"x{''.join(rng.choices(pieces, k=6))}x" for _ in range(400)]
    rows = [(str(n), texts[n], texts[-n - 1]) for n in range(200)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("id", "premise", "hypothesis"), *rows])
    assert read("table.txt", text.getvalue()) == rows


def test_a_bare_quote_in_tsv_swallows_no_rows(read):
    pairs = [('"I fell', "a"), ("b", '"Ouch," he said'), ('wound of 2"', "c"), ("d", '"open'), ("e", 'shut"')]
    rows = read("bare.tsv", "premise\thypothesis\n" + "".join(f"{a}\t{b}\n" for a, b in pairs))
    assert rows == [(str(number), *pair) for number, pair in enumerate(pairs, 1)]


def test_tsv_that_can_be_read_two_ways_says_which_was_taken(read, caplog):
    assert len(read("labs.txt", 'premise\thypothesis\n"Na\t140\nK 4.1"\tb\n')) == 2
    assert len(read("one.txt", 'text\n"Fever,\ncough"\n', single=True)) == 2
    assert caplog.text.count("line 2: quotation marks could enclose one cell over 2 lines") == 2


def test_a_gap_among_the_ids_is_reported_once(read, caplog):
    assert [row[0] for row in read("none.csv", "id,premise,hypothesis\n,a,b\n,a,b\n")] == ["1", "2"]
    assert not caplog.text
    read("gap.csv", "id,premise,hypothesis\n,a,b\n1,a,b\n,a,b\n")
    assert caplog.text.count("has no id") == 1 and "gap.csv, line 2" in caplog.text


def test_named_columns_and_single_texts(read):
    assert read("a.csv", "key,note,claim\nk,a,b\n", first="note", second="claim", id="key") == [
        ("k", "a", "b")
    ]
    assert read("a.txt", "Text\nFever, cough\n", single=True) == [("1", "Fever, cough", None)]
    with pytest.raises(BiomtdnnError, match="no column called 'key'"):
        read("a.csv", CSV, id="key")


def test_a_byte_order_mark_is_no_part_of_text_in_a_named_encoding(read):
    assert read("a.json", json.dumps(RECORDS).encode("utf-8-sig"), encoding="utf-8") == read("a.jsonl", JSONL)


def test_standard_input_is_streamed_and_left_open(monkeypatch):
    stream = io.BytesIO((JSONL * 5000).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    examples = read_pairs("-")
    assert next(examples).id == "007"
    assert stream.tell() < len(JSONL) * 500
    assert len(list(examples)) == 9999 and not stream.closed


BAD = {
    "short.csv": (CSV + "3,SECRET\n", "line 4: the table has 3 columns, but this row has 2"),
    "long.csv": (CSV + "3,SECRET, too,b\n", "line 4: the table has 3 columns, but this row has 4"),
    "open-quote.csv": (CSV + '3,"SECRET,b\n4,a,b\n', "line 4: a quotation mark"),
    "blank.csv": (CSV + "3,SECRET,\n", "line 4: the second text is empty"),
    "headerless.csv": ("1,SECRET,b\n", "no column called 'premise' or 'sentence1'"),
    "twice.csv": ("premise,Premise,hypothesis\n", "line 1: two columns"),
    "latin.csv": (CSV.encode("latin-1"), "line 2: not UTF-8"),
    "cut-wide.tsv": (TSV.encode("utf-16")[:-1], "is cut off, or is not Unicode"),
    "huge.csv": (CSV + "3,a," + "b" * MAX_ROW_CHARACTERS, "line 4: the row is longer"),
    "cut.jsonl": (JSONL + '{"premise": "SECRET', "line 3: not valid JSON"),
    "field.jsonl": (JSONL + '{"premise": "SECRET"}', "line 3: no field called 'hypothesis'"),
    "list.jsonl": ('{"premise": ["SECRET"], "hypothesis": "b"}', "line 1: the first text must be text"),
    "half.jsonl": ('{"premise": "\\ud83d", "hypothesis": "b"}', "line 1: .* half of a Unicode"),
    "cut.json": (json.dumps(RECORDS, indent=2)[:-2], "line 11: not valid JSON"),
    "rows.json": ('[\n["SECRET", "b"]]', "line 2: each row must be an object"),
    "cut.xml": ("<rows>\n<p>SECRET", "line 2: not valid XML"),
    "entity.xml": ('<!DOCTYPE r [<!ENTITY a "SECRET">]><r>&a;</r>', "DOCTYPE"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "cut off"),
    "empty.csv": ("\n", "is empty"),
    "book.xlsx": ("PK", "is not an Excel workbook"),
    "book.ods": ("PK", "Save it as .xlsx"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_line_and_without_its_text(read, name):
    content, message = BAD[name]
    with pytest.raises(BiomtdnnError, match=f"{name}.*{message}") as caught:
        read(name, content)
    assert "SECRET" not in str(caught.value)


def test_a_missing_file_and_an_oversized_array_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(BiomtdnnError, match=r"Cannot read .*nowhere\.csv"):
        list(read_pairs(tmp_path / "nowhere.csv"))
    monkeypatch.setattr(tables, "MAX_DOCUMENT_CHARACTERS", 100)
    with pytest.raises(BiomtdnnError, match="Save it as JSON Lines"):
        read("big.json", json.dumps(RECORDS, indent=2))


@pytest.mark.parametrize("options", [{"first": "hypothesis"}, {"first": "premise", "second": "Premise"}])
def test_one_column_is_not_both_texts(tmp_path, options):
    (tmp_path / "pairs.csv").write_text("premise,hypothesis\na,b\n")
    with pytest.raises(BiomtdnnError, match="both texts"):
        list(read_pairs(tmp_path / "pairs.csv", **options))
