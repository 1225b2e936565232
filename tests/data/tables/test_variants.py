"""Every way of saving a table gives the clean file's result, or a message that names the cause."""

import datetime
import gzip
import io
import json
import sys

import pyarrow as pa
import pytest
import torch

import biomtdnn
from biomtdnn.cli.prediction_files import predict_file
from biomtdnn.errors import BiomtdnnError
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.task_data import read_tasks
from tests.data.variants import (
    HEADER,
    RECORDS,
    ROWS,
    TABLE,
    changed,
    delimited,
    json_lines,
    parquet,
    with_xml,
    workbook,
)
from tests.tiny import weights

CSV, TSV, XLSX, PARQUET = delimited(), delimited(separator="\t"), workbook(), parquet()
CAPITALS = [("Pair ID", " PREMISE", "Hypothesis ", "Label"), *((*r[:3], r[3].title()) for r in ROWS)]
TITLED = [("Ward 7 audit", "", "", ""), (), *TABLE]
GAPS = [row for kept in TABLE for row in (kept, ("", "", "", ""), ())]
WRAPPED = [("Ward\nname", *HEADER, "Second\nreader"), *(("7", *row, "") for row in ROWS)]
SWAPPED = [*TABLE[:3], *((id, b, a, label) for id, a, b, label in (HEADER, *TABLE[3:]))]
RESPELT = [*TABLE[:3], ("ID", "Premise", "Hypothesis ", "LABEL"), *TABLE[3:]]
STRICT = (
    b'http://schemas.openxmlformats.org/officeDocument/2006/relationships"',
    b'http://purl.oclc.org/ooxml/officeDocument/relationships"',
)
FORMULA = workbook(Sheet1=changed(5, premise="=A1"))
COLUMNS = pa.Table.from_pylist(RECORDS)
CLASSES = ["neutral", "entailment", "contradiction"]


def as_typed_in(book):
    sheet = book.active
    sheet["A2"], sheet["A3"], sheet["A4"], sheet["C7"] = 7, 2, 3.0, 140
    sheet["A2"].number_format = "000"
    sheet["C5"] = datetime.datetime(2024, 1, 2)
    sheet["B40"].number_format = "@"  # formatting makes a row exist
    sheet["G3"] = "=a note beside the table"


def hide_first(book):
    book.worksheets[0].sheet_state = "hidden"
    book.active = 1


SAME = {
    "lines.jsonl": json_lines(),
    "windows.jsonl": "\ufeff" + json_lines().replace("\n", "\r\n\r\n"),
    "powershell.jsonl": json_lines().encode("utf-16"),
    "array.json": json.dumps(RECORDS),
    "powershell.json": json.dumps(RECORDS, indent=4).encode("utf-16"),
    "plain.csv": CSV,
    "excel-utf8.csv": "\ufeff" + CSV,
    "old-mac.csv": CSV.replace("\r\n", "\r"),
    "all-quoted.csv": delimited(quoting=1),
    "semicolons.csv": delimited(separator=";"),
    "sep-line.csv": "\ufeffsep=;\r\n" + delimited(separator=";"),
    "sep-line-other.csv": '"sep=^"\r\n' + delimited(separator="^"),
    "capitals.CSV": delimited(CAPITALS),
    "title.csv": delimited(TITLED),
    "empty-rows.csv": delimited(GAPS),
    "reordered.csv": delimited([(*reversed(row), "other") for row in TABLE]),
    "pandas-index.csv": delimited([(number or "", *row) for number, row in enumerate(TABLE)]),
    "everything.csv": ("sep=;\r\n" + delimited([*TITLED[:2], *CAPITALS, ()], ";")).encode("utf-16"),
    "joined.csv": "".join("\ufeff" + delimited([HEADER, *part], quoting=1) for part in (ROWS[:2], ROWS[2:])),
    "joined-respelt.csv": delimited(RESPELT),
    "joined-respelt.xlsx": workbook(Sheet1=RESPELT),
    "names-as-values.csv": delimited([(*HEADER, "service", "consult"), *((*r, "ID", "ID") for r in ROWS)]),
    "wrapped-titles.csv": delimited(WRAPPED),
    "wrapped-titles.txt": delimited(WRAPPED, "\t").encode("utf-16"),
    "quote-in-title.csv": '"Ward 7\r\n' + delimited(quoting=1),
    "year-in-title.txt": "[2024] audit\t\t\t\r\n" + TSV,
    "quoted.tsv": TSV,
    "bare-quotes.tsv": "".join("\t".join(row) + "\n" for row in TABLE),
    "unicode-text.txt": TSV.encode("utf-16"),
    "big-endian.txt": ("\ufeff" + TSV).encode("utf-16-be"),
    "zipped.jsonl.gz": gzip.compress(json_lines().encode()),
    "zipped-wide.tsv.gz": gzip.compress(TSV.encode("utf-16")),
    "unpacked-by-browser.csv.gz": CSV,
    "plain.xlsx": XLSX,
    "typed.xlsx": workbook(as_typed_in),
    "capitals.xlsx": workbook(Sheet1=CAPITALS),
    "title.xlsx": workbook(Sheet1=[(None, *row) for row in TITLED]),
    "empty-rows.xlsx": workbook(Sheet1=GAPS),
    "header-twice.xlsx": workbook(Sheet1=[*TABLE[:3], HEADER, *TABLE[3:]]),
    "second-sheet.xlsx": workbook(Legend=[("Label", "Meaning")], Pairs=TABLE, Empty=[]),
    "hidden-draft.xlsx": workbook(hide_first, Draft=TABLE[:2], Pairs=TABLE),
    "named-sheet.xlsx#pairs": workbook(Draft=TABLE[:2], Pairs=TABLE),
    "formula.xlsx": with_xml(
        FORMULA, b'"B5"><f>A1</f><v></v>', b'"B5" t="str"><f>A1</f><v>Cough persists.</v>'
    ),
    "wrong-size.xlsx": with_xml(XLSX, b'ref="A1:D7"', b'ref="A1:B2"'),
    "zipped.xlsx.gz": gzip.compress(XLSX),
    "plain.parquet": PARQUET,
    "groups.parquet": parquet(row_group_size=2, compression="zstd"),
    "capitals.parquet": parquet(COLUMNS.rename_columns(["Pair ID", "PREMISE", "Hypothesis", "Label"])),
    "bytes.parquet": parquet(COLUMNS.cast(pa.schema([(name, pa.binary()) for name in HEADER]))),
    "categories.parquet": parquet(COLUMNS.set_column(3, "label", COLUMNS["label"].dictionary_encode())),
    "datasets.parquet": parquet(
        COLUMNS.set_column(3, "label", [[CLASSES.index(row[3]) for row in ROWS]]).replace_schema_metadata(
            {"huggingface": json.dumps({"info": {"features": {"label": {"names": CLASSES}}}})}
        )
    ),
}
PIPED = (
    "lines.jsonl",
    "semicolons.csv",
    "unicode-text.txt",
    "zipped.jsonl.gz",
    "plain.xlsx",
    "plain.parquet",
)

BLANK = changed(4, premise="SECRET", hypothesis=None)
REFUSED = {
    "windows-1252.csv": (CSV.encode("cp1252", "replace"), 'line 2: not UTF-8 text. .*"CSV UTF-8" in Excel'),
    "blank.csv": (delimited(BLANK), "line 4: the second text is empty"),
    "blank.xlsx": (workbook(Sheet1=BLANK), "row 4: the second text is empty"),
    "blank.parquet": (
        parquet(pa.table(list(zip(*BLANK[1:], strict=True)), HEADER)),
        "row 3: the second text",
    ),
    "shifted.csv": (CSV + "7,SECRET, too,b,neutral\r\n", "line 8: the table has 4 columns"),
    "open-quote.csv": (CSV + '7,"SECRET,b,neutral\r\n8,a,b,neutral\r\n', "line 8: a quotation mark"),
    "swapped.csv": (delimited(SWAPPED), "line 4 is a second header"),
    "swapped.xlsx": (workbook(Sheet1=SWAPPED), "row 4 is a second header"),
    "error.csv": (delimited(changed(3, premise="#NAME?")), "line 3: .* a formula's error"),
    "strict.xlsx": (with_xml(XLSX, *STRICT), "Strict Open XML"),
    "cut.jsonl": (json_lines() + '{"premise": "SECRET', "line 7: not valid JSON"),
    "by-column.json": (json.dumps({name: {"0": "SECRET"} for name in HEADER}), 'orient="records"'),
    "no-header.xlsx": (workbook(Sheet1=BLANK[1:]), "no column called 'premise'"),
    "other-names.parquet": (parquet(COLUMNS.rename_columns(list("abcd"))), "no column called 'premise'"),
    "merged.xlsx": (workbook(lambda book: book.active.merge_cells("B2:B3")), "row 3: .*merged cell"),
    "two-tables.xlsx": (workbook(A=TABLE, B=TABLE), r"several sheets: A, B\. .*two-tables.xlsx#A"),
    "sheets.xlsx#C": (workbook(A=TABLE, B=TABLE), "no such sheet. The workbook has: A, B"),
    "uncalculated.xlsx": (FORMULA, "row 5: cell B5 holds a formula that was never calculated"),
    "all-formulas.xlsx": (workbook(Sheet1=[*TABLE, ["=A2"] * 4]), "row 8: .* never calculated"),
    "zero-for-text.xlsx": (with_xml(FORMULA, b"<v></v>", b"<v>0</v>"), "row 5: .* never calculated"),
    "error.xlsx": (workbook(Sheet1=changed(3, premise="#NAME?")), "row 3: cell B3 shows a formula's error"),
    "rounded-id.xlsx": (workbook(Sheet1=changed(5, id=123456789012345678)), "row 5: .* which Excel rounds"),
    "password.xlsx": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504), "has a password"),
    "old.xls": (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    "cut.xlsx": (XLSX[:-200], "damaged or cut off"),
    "bad-cell.xlsx": (with_xml(FORMULA, b"<v></v>", b"<v>SECRET</v>"), "damaged or cut off"),
    "cut.parquet": (PARQUET[:-20], "damaged or cut off"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "damaged or cut off"),
    "cut.xlsx.gz": (gzip.compress(XLSX)[:-12], "damaged or cut off"),
}
MISSPELT = changed(4, label="contradictoin")
REFUSED_LABELS = {
    "misspelt.csv": (delimited(MISSPELT), "line 4: unknown label 'contradictoin'"),
    "misspelt.xlsx": (workbook(Notes=[], Pairs=MISSPELT), "sheet 'Pairs', row 4: unknown label"),
    "note-as-label.csv": (delimited(changed(3, label="SECRET")), "line 3: unknown label. "),
    "no-label.csv": (delimited(changed(3, label="")), "line 3: the label is empty"),
    "unlabelled.csv": (delimited([row[:3] for row in TABLE]), "no column called 'label'"),
}


def encoded(content):
    return content if isinstance(content, bytes) else content.encode()


def save(folder, name, content):
    (folder / name.partition("#")[0]).write_bytes(encoded(content))
    return str(folder / name)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return save(tmp_path_factory.mktemp("clean"), "pairs.jsonl", json_lines())


@pytest.fixture(scope="module")
def clean_run(settings, clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    biomtdnn.train("finetune-open", **settings | {"tasks": [clean]}, output=folder)
    return folder


@pytest.fixture(scope="module")
def uses(clean_run):
    """Each takes a file's path, and gives what a user would get from it."""
    model = biomtdnn.load(clean_run / "model")

    def predict(path):
        predict_file(model._engine, path, out := io.StringIO(), None)
        return [json.loads(line) for line in out.getvalue().splitlines()]

    def evaluate(path):
        return model.evaluate(path) | {"task": None, "source": None}

    def train(path):
        [task] = read_tasks(TrainConfig(output="", tasks=(path,)))
        return task.spec.labels, task.splits["train"].examples, task.targets.tolist()

    def train_by_yaml(path):
        task = {"type": "pair", "labels": ["entailment", "neutral", "contradiction"]}
        task["columns"] = {"id": "pair_id" if "capitals" in path or "everything" in path else "id"}
        return train(save(clean_run, "task.yaml", json.dumps(task | {"splits": {"train": path}})))

    return {use.__name__: use for use in (predict, evaluate, train, train_by_yaml)}


def test_the_clean_file_is_read_as_written(uses, clean):
    _, examples, _ = uses["train"](clean)
    assert [(e.id, e.first, e.second, e.label) for e in examples] == ROWS
    assert [line["id"] for line in uses["predict"](clean)] == [row[0] for row in ROWS]


@pytest.fixture(scope="module")
def expected(uses, clean):
    return {name: use(clean) for name, use in uses.items()}


@pytest.mark.parametrize("name", SAME)
def test_a_variant_gives_the_clean_result(uses, expected, tmp_path, name):
    path = save(tmp_path, name, SAME[name])
    assert {use: uses[use](path) for use in uses} == expected


@pytest.mark.parametrize("name", PIPED)
@pytest.mark.parametrize("use", ["predict", "evaluate", "train"])
def test_so_does_standard_input(uses, expected, monkeypatch, use, name):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(encoded(SAME[name]))))
    assert uses[use]("-") == expected[use]


@pytest.mark.parametrize("name", REFUSED | REFUSED_LABELS)
def test_any_other_gets_a_message_with_the_cause_and_no_text(uses, expected, tmp_path, name):
    content, message = (REFUSED | REFUSED_LABELS)[name]
    path = save(tmp_path, name, content)
    for use in uses:
        if use == "predict" and name in REFUSED_LABELS:
            assert uses[use](path) == expected[use]
            continue
        with pytest.raises(BiomtdnnError, match=f"{name}.*{message}") as caught:
            uses[use](path)
        assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("name", ["typed.xlsx", "everything.csv"])
def test_training_ends_with_the_same_weights(run, clean_run, tmp_path, name):
    path = save(tmp_path, "pairs." + name.partition(".")[2], SAME[name])
    torch.testing.assert_close(weights(run(tasks=[path])), weights(clean_run), rtol=0, atol=0)
