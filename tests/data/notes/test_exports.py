"""Tables of notes, folders, archives, streaming and the public examples of each format."""

import base64
import datetime
import gzip
import json
import logging
import tracemalloc

import pytest

from biomtdnn import BiomtdnnError, Note, read_notes
from biomtdnn.data.notes import note_files
from tests.data.notes.exports import cda, mdm, ndjson, read, reference, zipped

MARCH_4, APRIL_3 = datetime.date(2024, 3, 4), datetime.date(2024, 4, 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Note ID,Patient ID,Note date,Title,Note\n007,p1,2024-03-04,Round,"A,\nB"\n'),
        (
            "a.txt",
            'ROW_ID|SUBJECT_ID|CHARTDATE|CHARTTIME|CATEGORY|TEXT\n007|p1|2024-03-04|NULL|Round|"A,\nB"\n',
        ),
        (
            "a.json",
            [
                {
                    "id": "007",
                    "patient": "Patient/p1",
                    "date": "4 Mar 2024",
                    "title": "Round",
                    "text": "A,<br>B",
                }
            ],
        ),
    ],
    ids=["csv", "txt", "json"],
)
def test_a_table_has_a_note_a_row(tmp_path, name, content):
    assert read(tmp_path, name, content) == [Note("A,\nB", "007", MARCH_4, "Round", "p1")]


@pytest.mark.parametrize("row_end", ["\r\n", "\r", "\t\n", "\t\t\r\n"])
def test_a_tsv_gives_whole_notes_however_its_rows_end(tmp_path, row_end):
    rows = ["id\tnote", '1\t"No fever.\nOn aspirin."', "2\tWell.", ""]
    notes = read(tmp_path, "a.tsv", row_end.join(rows).encode())
    assert [note.text for note in notes] == ["No fever.\nOn aspirin.", "Well."]


def test_old_line_ends_do_not_make_a_document_a_table(tmp_path):
    page = cda("<nonXMLBody><text>Checked: name, id, note, date.</text></nonXMLBody>").replace("\n", "\r")
    assert [note.text for note in read(tmp_path, "a.xml", page.encode())] == [
        "Checked: name, id, note, date."
    ]


def test_a_terminals_colours_hide_no_segment(tmp_path):
    coloured = mdm("T02", "1", "No fever.", "On aspirin.").replace("OBX", "\x1b[1;32mOBX")
    assert [note.text for note in read(tmp_path, "a.hl7", coloured)] == ["No fever.\nOn aspirin."]


@pytest.mark.parametrize("suffix", ["hl7", "json", "ndjson", "vtt", "xlsx"])
def test_an_empty_file_is_called_empty(tmp_path, suffix):
    with pytest.raises(BiomtdnnError, match="it is empty"):
        read(tmp_path, f"a.{suffix}", b"")


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["04/03/2024"], None),
        (["04/03/2024", "25/03/2024"], MARCH_4),
        (["04/03/2024", "03/25/2024"], APRIL_3),
        (["04/03/2024", "25/03/2024", "03/25/2024"], None),
        (["04.03.24 2:30 PM", "25.03.24"], datetime.datetime(2024, 3, 4, 14, 30)),
        (["2024/03/04", "25/03/2024"], MARCH_4),
        (["04-MAR-24"], MARCH_4),
        (["20240304"], MARCH_4),
        (["04/04/2024"], datetime.date(2024, 4, 4)),
        *(
            ([unread], None)
            for unread in ("04-03-24", "04032024", "March 2024", "4 March", "45355", "9999-12-31")
        ),
    ],
)
def test_the_order_of_day_and_month_is_never_guessed(tmp_path, caplog, dates, first):
    notes = read(tmp_path, "a.csv", "date,note\n" + "".join(f"{date},A\n" for date in dates))
    assert notes[0].date == first
    assert ("line 2: Its date is left unread" in caplog.text) == (first is None)


def test_each_row_that_gives_no_note_is_named(tmp_path, caplog):
    rows = ["p1,,", "p1,Entered in Error,A", "1.23E+11,,A", "p1,,A,B", "12.0,,Kept"]
    notes = read(tmp_path, "a.csv", "\n".join(["patient,status,note", *rows]))
    assert notes == [Note("Kept", "a.csv#5", patient="12")]
    said = [
        "line 2: the note is empty",
        "line 3: left out",
        "line 4: a spreadsheet has rounded",
        "line 5: the table",
    ]
    assert [words for words in said if words not in caplog.text] == []


def test_a_message_in_a_cell_gives_its_text_and_never_two_patients(tmp_path, caplog):
    cells = [mdm("T02", "d1", r"A\.br\B"), mdm("T02", "d1", "A") + mdm("T02", "d2", "B", patient="p2")]
    [note] = read(tmp_path, "a.jsonl", ndjson(*({"note": cell} for cell in cells)))
    assert (note.text, note.patient, note.date) == ("A\nB", "p1", MARCH_4)
    assert "line 2: it holds the notes of several patients" in caplog.text


def test_a_folder_is_read_at_every_depth(tmp_path, caplog):
    files = {
        "a/day.txt": b"One",
        "b.ndjson.gz": gzip.compress(ndjson(reference("two", "Two")).encode()),
        "c.zip": zipped({"in/day.md": "Three", "__MACOSX/in/day.md": "x"}),
        "d.pdf": b"%PDF-1.7",
        ".DS_Store": b"x",
    }
    (tmp_path / "a").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "e.txt").symlink_to("gone.txt")
    notes = [(note.id, note.text) for note in read_notes(str(tmp_path))]
    assert notes == [("a/day.txt", "One"), ("two", "Two"), ("c.zip/in/day.md", "Three")]
    assert "d.pdf: it is a PDF" in caplog.text and "3 read (0 in part), 2 not read" in caplog.text


def test_a_wrong_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(BiomtdnnError, match="no file or folder"):
        read_notes(tmp_path / "absent")
    with pytest.raises(BiomtdnnError, match="holds no note"):
        read_notes(tmp_path)


@pytest.mark.parametrize("name", ["a.zip", "a.txt.gz", "a.txt"])
def test_a_bomb_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(note_files, "MAX_DOCUMENT_BYTES", 1_000)
    content = b"a" * 500_000
    with pytest.raises(BiomtdnnError, match="more than 200 times its size"):
        read(tmp_path, name, zipped({"a.txt": content}) if name == "a.zip" else gzip.compress(content))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.ndjson", lambda own, text: ndjson(reference(own, text))),
        ("a.hl7", lambda own, text: mdm("T02", own, text)),
    ],
)
def test_the_stream_holds_few_notes_at_a_time(tmp_path, name, write):
    path = tmp_path / name
    path.write_text("".join(write(str(number), "No_fever_" * 2_000) for number in range(150)))
    tracemalloc.start()
    try:
        count = sum(len(found.note.text) == 18_000 for found in note_files.stream_notes(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 150 and peak < path.stat().st_size / 3


WORDS_OR_CAUSE = {
    "webvtt_example_03.gt.vtt": "Speaker A: OK, I think now we should be recording properly.",
    "example.srt": "Travis: When you first get started in podcasting, it's almost guaranteed",
    "example.vtt": "Welcome to Podcasting Q&A, where you learn the best tips",
    "CDA_Embedded_Text_Plain_Surgical_Consult.xml": "LOCAL TITLE: SURGICAL CONSULT",
    "Consultation_Note.xml": "1. Uncontrolled brittle Type II diabetic.",
    "Diagnostic_Imaging_Report.xml": "Suspected lung tumor",
    "Discharge_Summary.xml": "| Penicillin | Nausea | Moderate to severe | Active |",
    "History_and_Physical.xml": "## ALLERGIES, ADVERSE REACTIONS, ALERTS",
    "Operative_Note.xml": "Conscious sedation with propofol 200 mg IV",
    "Progress_Note.xml": "Recurrent GI bleed of unknown etiology",
    "LAB-ORU-1.hl7": "| HEMATOCRIT | 40.1 % | N |",
    "MDM-T01-01.hl7": "it has no OBX segment",
    "MDM-T02-02.hl7": "opening communication\nColumnist draft",
    "MDM-T02-03.hl7": "mother-in-law bondsman suspect",
    "MDM-T10-02.hl7": "circulation prince",
    "ORU-R01-01.hl7": "O157:H7 & other STECs",
    "DocumentReference.000.ndjson": "# Chief Complaint",
    "Encounter.000.ndjson": "holds no note, only 65 FHIR Encounter",
    "Patient.000.ndjson": "holds no note, only 3 FHIR Patient",
    "DiagnosticReport-cardiology-report.json": "it is a link (application/pdf)",
    "DiagnosticReport-chest-xray-report.json": "No pleural effusion.\nNo pneumothorax.",
    "documentreference-discharge-summary.json": "No activity restriction, regular diet",
    "documentreference-episode-summary.json": "| Resuscitation status | Do not resuscitate |",
    "SOURCE_README.md": "# Sample FHIR Bulk Export Datasets",
}


@pytest.mark.real_data
def test_every_public_example_gives_its_text_or_the_cause(real_data):
    given = {}
    for path in filter(lambda path: path.is_file(), (real_data / "formats").rglob("*")):
        try:
            given[path.name] = "\n".join(note.text for note in read_notes(path))
        except BiomtdnnError as error:
            given[path.name] = str(error)
    assert given.keys() - {"LICENSE", "COPYING.txt"} == WORDS_OR_CAUSE.keys()
    assert [name for name, words in WORDS_OR_CAUSE.items() if words not in given[name]] == []


@pytest.mark.real_data
def test_a_bulk_export_gives_every_note_whole(real_data, caplog):
    caplog.set_level(logging.INFO)
    folder = real_data / "formats/synthea"
    resources = map(json.loads, (folder / "DocumentReference.000.ndjson").read_text().splitlines())
    expected = [
        (
            base64.b64decode(one["content"][0]["attachment"]["data"]).decode(),
            one["id"],
            datetime.datetime.fromisoformat(one["date"]),
            one["subject"]["reference"].split("/")[1],
        )
        for one in resources
    ]
    assert [
        (note.text, note.id, note.date, note.patient) for note in read_notes(folder) if note.patient
    ] == expected
    assert "65 FHIR Encounter, 3 FHIR Patient" in caplog.text
