"""The review command with --notes: each row is checked against its own patient's notes, and no others."""

import base64
import json
import tracemalloc

import pytest

from biomtdnn.checking.batch import run
from biomtdnn.checking.checker import Checker
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.note_files import stream_notes
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.data.notes.plain_notes import notes_from_json
from biomtdnn.data.notes.wanted_notes import WantedNotes
from biomtdnn.errors import BiomtdnnError
from tests.reviewing import write_table

GOUT, ASTHMA = "She has gout.", "She has asthma."


def document(id, patient, text, **fields):
    attachment = {"data": base64.b64encode(text.encode()).decode()} if text else {"url": "scan.pdf"}
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "subject": {"reference": f"Patient/{patient}"},
        "content": [{"attachment": {"contentType": "text/plain", **attachment}}],
        **fields,
    }


def message(patient, text):
    start = f"MSH|^~\\&|||||20240304||MDM^T02|{patient}{len(text)}|P|2.5\rPID|||{patient}\rTXA|1|PR"
    return f"{start}\rOBX|1|TX|||{text}" if text else start


@pytest.fixture
def check(fake_review, tmp_path):
    def review(documents, rows, header=("patient", "summary"), *flags, **options):
        lines = (one if isinstance(one, str) else json.dumps(one) for one in documents)
        (export := tmp_path / "export.ndjson").write_text("\n".join(lines))
        table = write_table(tmp_path / "in.csv", rows, header)
        return fake_review(table, "--notes", export, *flags, **options)

    return review


def test_a_patients_note_is_evidence_for_that_patient_alone(check):
    export = [document("a1", 1, "Slept well."), document("b1", 2, ASTHMA), document("a2", 1, GOUT)]
    rows = [("Patient/1", GOUT), ("2", GOUT), ("1.0", ASTHMA), ("3", GOUT), ("", GOUT)]
    lines = check(export, rows).lines("verdicts.jsonl")
    assert [line["label"] for line in lines] == ["supported", "not stated", "not stated", None, None]
    cited = [{item["note"] for item in line["evidence"]} for line in lines[:3]]
    assert cited[0] == {"a2"} and cited[1] <= {"b1"} and cited[2] <= {"a1", "a2"}
    assert "no note of this patient" in lines[3]["error"] and "picks no notes" in lines[4]["error"]


def test_a_note_id_never_reaches_another_patients_note(check):
    export = [document("n1", 1, GOUT), document("n1", 2, ASTHMA), document("n2", 2, GOUT)]
    export += [document("n3", 1, "Slept well.")]
    picks = [("1", "n1"), ("2", "n1"), ("", "n2"), ("2", '["n1", "n2"]')]
    picks += [("", "n1"), ("1", "n2"), ("", '["n2", "n3"]'), ("1", "n9")]
    done = check(export, [(*pick, GOUT) for pick in picks], ("patient", "note_id", "summary"))
    assert [line["faithfulness"] for line in done.sheet] == ["1.0", "0.0", "1.0", "1.0", "", "", "", ""]
    causes = ("both have this note_id", "another patient's", "several patients", "no note with this")
    assert all(cause in line["error"] for cause, line in zip(causes, done.sheet[4:], strict=True))


def test_notes_that_are_unread_or_taken_back_are_named_and_counted(check):
    replacement = {"relatesTo": [{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]}
    export = [document("a", 1, "Slept well."), document("scan", 1, ""), document("b", 2, "Slept well.")]
    export += [document("mistake", 2, GOUT, status="entered-in-error"), document("others", 9, "")]
    export += [document("old", 3, GOUT), document("new", 3, ASTHMA, **replacement)]
    done = check(export, [("1", GOUT), ("2", GOUT)])
    assert [line["faithfulness"] for line in done.sheet] == ["0.0", "0.0"]
    assert "DocumentReference/scan" in done.sheet[0]["missing_notes"] and not done.sheet[1]["missing_notes"]
    notes = done.report["notes"]
    counts = ("kept", "not_read", "left_out", "not_read_of_other_patients")
    assert [notes[name] for name in counts] == [2, 1, 1, 1] and done.report["rows_with_missing_notes"] == 1
    for kind, name in (("not_read", "/scan"), ("left_out", "/mistake")):
        assert name in notes["named"][kind][0] and name in done.log

    done = check(export, [(id, GOUT) for id in ("old", "mistake", "a")], ("note_id", "summary"), output="ids")
    assert [bool(line["error"]) for line in done.sheet] == [True, True, False]
    assert done.report["notes"]["left_out"] == 2
    done = check([*export, '{"resourceType": "Docu'], [("2", GOUT)], output="broken")
    assert "may be this one's: 1." in done.sheet[0]["missing_notes"]


def test_a_record_is_read_and_stored_once_however_far_apart_its_rows_stand(check, monkeypatch, tmp_path):
    export = [document(f"n{one}", one, f"{GOUT} Walked {one} metres. Zebra.") for one in range(11)]
    rows = [(one % 11, GOUT) for one in range(33)]
    read, check_group, reads = Checker.read, run.check_group, []

    def check_until_killed(checker, group, *rest):
        if len(reads) > 5:
            raise KeyboardInterrupt
        return check_group(checker, group, *rest)

    monkeypatch.setattr(Checker, "read", lambda own, notes: reads.append(notes[0].id) or read(own, notes))
    whole = check(export, rows, output="whole")
    assert sorted(reads) == sorted(one["id"] for one in export)
    assert [(line["row"], line["patient"]) for line in whole.sheet] == [
        (str(number + 1), str(number % 11)) for number in range(33)
    ]
    assert (whole.folder / "review.html").read_text(encoding="utf-8").count("metres. Zebra.") == 11

    reads.clear()
    with monkeypatch.context() as patch:
        patch.setattr(run, "check_group", check_until_killed)
        assert check(export, rows).status == 130
    assert (tmp_path / "out/unfinished.jsonl").read_text().count("metres. Zebra.") == 6
    resumed = check(export, rows)
    assert "Resuming" in resumed.log
    for name in ("verdicts.jsonl", "summaries.csv", "review.html"):
        assert (resumed.folder / name).read_bytes() == (whole.folder / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.csv", f"patient,text\n1,{GOUT}\n1,\n2,{GOUT}"),
        ("notes.hl7", "\r".join([message(1, GOUT), message(1, ""), message(2, GOUT)])),
    ],
    ids=["table", "hl7"],
)
def test_an_unread_note_is_put_down_to_its_own_patient(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    wanted = WantedNotes(stream_notes(tmp_path / name), {"1", "2"}, set(), name)
    assert [len(wanted.of_patient(patient).missing) for patient in "12"] == [1, 0]


def test_only_the_notes_that_are_wanted_are_held():
    export = (
        FoundNote(Note(f"{number} " * 1000, str(number), patient=str(number))) for number in range(5000)
    )
    tracemalloc.start()
    wanted = WantedNotes(export, {"7"}, {"4999"}, "export")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 and [wanted.report()[name] for name in ("in_export", "kept")] == [5000, 2]


def test_notes_of_one_patient_with_one_id_are_told_apart():
    export = [FoundNote(Note(text, "a", patient="1")) for text in (GOUT, ASTHMA)]
    assert [one.id for one in WantedNotes(export, {"1"}, set(), "").of_patient("1").notes] == ["a", "a#2"]


def test_mistakes_get_a_message_before_the_model_loads(check, fake_review, tmp_path):
    export = [document("a", 1, GOUT)]
    assert "no column called 'patient'" in check(export, [("1", GOUT)], ("mrn", "summary")).log
    assert "No row has notes" in check(export, [("01", GOUT)]).log
    assert "holds no note that can be read" in check([document("a", 1, "")], [("1", GOUT)]).log
    assert "need --notes" in fake_review(tmp_path / "in.csv", "--patient-column=mrn").log
    assert not (tmp_path / "out").exists()
    done = check(export, [("1", "A comment.", GOUT)], ("mrn", "note", "summary"), "--patient-column=mrn")
    assert "'note' column is not a source" in done.log and "supports itself" in done.log


def test_a_row_may_hold_its_record_as_the_pages_download_does(fake_review, tmp_path):
    notes = [{"text": "Slept well.", "id": None, "date": "2024-03-04", "title": None}, {"text": GOUT}]
    rows = [
        {"notes": one, "statement": GOUT} for one in (notes, "A comment.", [{"text": GOUT, "date": "May"}])
    ]
    (table := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sound, comment, undated = fake_review(table).lines("verdicts.jsonl")
    assert (sound["label"], sound["evidence"][0]["note"]) == ("supported", "2")
    assert "not a list of objects" in comment["error"] and "date of note 1" in undated["error"]


def test_a_date_under_another_name_is_not_dropped():
    assert notes_from_json([{"text": GOUT, "author": "A"}, {"text": GOUT, "date": "2024-03-04", "time": "9"}])
    for name in ("Date", "charttime"):
        with pytest.raises(BiomtdnnError, match="Call it 'date'"):
            notes_from_json([{"text": GOUT, name: "2024-03-04"}])


def test_a_summary_that_is_in_the_export_does_not_support_itself(check):
    summary = "\n".join(f"She has asthma of grade {grade}." for grade in range(10))
    export = [document("a", 1, GOUT), document("own", 1, summary.replace("\n", "\r\n"))]
    own, other = check(export, [("1", summary), ("1", ASTHMA)]).sheet
    assert own["faithfulness"] == "0.0" and "own" in own["missing_notes"]
    assert other["faithfulness"] == "1.0" and not other["missing_notes"]
