"""FHIR resources and HL7 v2 messages give their notes, and only those that still stand."""

import datetime
import json

import pytest

from biomtdnn import BiomtdnnError, Note
from biomtdnn.text.document import Document
from tests.data.notes.exports import encoded, mdm, message, ndjson, read, reference, segment, text_of

DAY = datetime.date(2024, 3, 4)


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:u-{one['id']}", "resource": one} for one in resources]
    return {"resourceType": "Bundle", "entry": entries}


@pytest.mark.parametrize(
    "write",
    [ndjson, bundle, lambda *both: list(both), lambda *both: "".join(json.dumps(r, indent=1) for r in both)],
)
def test_each_wrapping_of_resources_gives_the_same_notes(tmp_path, write):
    first = reference("a", date="2024-03-04", type={"coding": [{"display": "Progress note"}]})
    second = reference("b", "5 µg".encode("latin-1"), "text/html; charset=ISO-8859-1", status="superseded")
    notes = [Note("No fever.", "a", DAY, "Progress note", "p1"), Note("5 µg", "b", None, None, "p1")]
    assert read(tmp_path, "export.json", write(first, second)) == notes


@pytest.mark.parametrize(
    ("subject", "patient"),
    [
        ({"reference": "https://example.org/fhir/Patient/7/_history/2"}, "7"),
        ({"reference": "urn:uuid:u-7"}, "7"),
        ({"reference": "urn:uuid:elsewhere"}, "elsewhere"),
        ({"reference": "Patient?identifier=https://example.org/mrn|7"}, "7"),
        ({"identifier": {"value": "7"}}, "7"),
        ({"reference": "#patient"}, None),
        ({"reference": "Group/7"}, None),
        ("7", None),
    ],
)
def test_the_patient_is_a_bare_id(tmp_path, subject, patient):
    export = bundle({"resourceType": "Patient", "id": "7"}, reference("a", subject=subject))
    assert read(tmp_path, "a.json", export)[0].patient == patient


def test_each_note_that_is_not_given_is_named_and_counted(tmp_path, caplog):
    link = [{"attachment": {"contentType": "application/pdf", "url": "scan.pdf"}}]
    export = "{broken Secret\n" + ndjson(
        reference("kept", "Secret", date="2024-03"),
        reference("linked", content=link),
        reference("garbled", content=[{"attachment": {"data": "Secret?!"}}]),
        reference("wrong"),
        reference("wrong", docStatus="entered-in-error"),
        reference("old"),
        reference("new", relatesTo=[{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]),
        {"resourceType": "Patient"},
    )
    assert [(note.id, note.date) for note in read(tmp_path, "a.ndjson", export)] == [
        ("kept", None),
        ("new", None),
    ]
    said = ["line 1: not valid JSON", "line 2 (DocumentReference/kept): Its date is left unread"]
    said += ["/linked): Attachment 1 is not read: it is a link (application/pdf)", "not valid base64"]
    said += [
        "line 6 (DocumentReference/wrong): left out, since it is marked as entered in error",
        "replaces it",
    ]
    said += ["2 read (1 in part), 3 not read, 3 left out. It also holds 1 FHIR Patient"]
    assert [words for words in said if words not in caplog.text] == []
    assert "Secret" not in caplog.text


def test_an_export_of_only_a_wrong_note_gives_none(tmp_path):
    assert read(tmp_path, "a.json", reference("a", status="entered-in-error")) == []


def test_pages_are_joined_and_a_second_format_counts_once(tmp_path):
    attachments = [{"data": encoded("One.")}, {"data": encoded("<p>One.</p>")}, {"url": "Binary/b"}]
    binary = {"resourceType": "Binary", "id": "b", "contentType": "text/plain", "data": encoded("Two.")}
    export = bundle(reference("a", content=[{"attachment": one} for one in attachments]), binary)
    assert text_of(tmp_path, "a.json", export) == "One.\n\nTwo."


def test_a_report_of_results(tmp_path, caplog):
    sodium = {"resourceType": "Observation", "id": "na", "code": {"text": "Sodium"}}
    sodium["valueQuantity"] = {"value": 128, "unit": "mmol/L"}
    sodium["referenceRange"] = [{"low": {"value": 135}, "high": {"value": 145}}]
    report = {
        "resourceType": "DiagnosticReport",
        "id": "r",
        "code": {"text": "Panel"},
        "conclusion": "Repeat.",
    }
    report["result"] = [{"reference": f"Observation/{own}"} for own in ("na", "wrong", "absent")]
    text = text_of(
        tmp_path, "a.json", bundle(report, sodium, sodium | {"id": "wrong", "status": "entered-in-error"})
    )
    assert text == "## Panel\n\n| Sodium | 128 mmol/L | 135-145 |\n\nConclusion: Repeat."
    assert Document.parse(text).lab_rows[0].level == "low"
    assert "1 of its results are not read" in caplog.text and "entered in error is left out" in caplog.text


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r"a\F\b\S\c\T\d\R\e\E\f", r"a|b^c&d~e\f"),
        (r"\H\Plan\N\:\.br\Rest\.sp2\\.in+4\Fluids", "Plan:\nRest\n\nFluids"),
        (r"5 \XC2\\XB5\g\X0D\\X0A\daily", "5 µg\ndaily"),
        (r"\E\X41\E\ and \Zlocal\ and 1\2", r"\X41\ and \Zlocal\ and 1\2"),
        ("A&E, 10^9~Next\nand on", "A&E, 10^9\nNext\nand on"),
    ],
)
def test_hl7_escapes(tmp_path, written, text):
    assert read(tmp_path, "a.hl7", mdm("T02", "d1", written)) == [
        Note(text, "d1", DAY, "Progress note", "p1")
    ]


def test_a_batch_with_framing_and_a_stated_character_set(tmp_path, caplog):
    stated = mdm("T02", "d1", "5 µg", "", "B", charset="8859/1", patient="9^^^^SS~p2^^^^MR")
    export = f"FHS|^~\\&|\r\x0b{stated}\x1c\r{mdm('T02', 'd2', 'µ')}{message('ADT^A01')}FTS|1"
    [note] = read(tmp_path, "feed.dat", export.encode("latin-1"))
    assert (note.text, note.patient) == ("5 µg\n\nB", "p2")
    assert "1 not read, 0 left out. It also holds 1 HL7 ADT" in caplog.text


@pytest.mark.parametrize("order", [1, -1])
def test_later_messages_cancel_replace_and_add_in_any_order(tmp_path, order):
    later = {"sent": "202403051200"}
    messages = [
        *(mdm("T02", own, f"First {own}") for own in "abcd"),
        mdm("T02", "a", "Another patient", patient="p2"),
        mdm("T11", "a", **later),
        mdm("T10", "e", "Replaced b", parent="b", **later),
        mdm("T08", "c", "Edited c", **later),
        mdm("T06", "d", "Addendum d", **later),
        mdm("T06", "d", "Addendum d", **later),
    ]
    texts = sorted(note.text for note in read(tmp_path, "a.hl7", "".join(messages[::order])))
    assert texts == ["Addendum d", "Another patient", "Edited c", "First d", "Replaced b"]


def order(own, name, state="F"):
    return segment("OBR", f3=own, f4=f"{name}^{name}", f7="20240304", f25=state)


def test_each_order_and_patient_of_a_result_message_is_a_note(tmp_path, caplog):
    results = [
        order("o1", "Panel"),
        "OBX|1|SN|1^Troponin||<^0.04|ng/mL",
        "OBX|2|NM|2^WBC||14.0|10^9/L|4-11|H",
        "OBX|3|NM|3^Potassium||9.9|mmol/L|||||W",
        "NTE|1||Critical",
        "OBX|4|CWE|4^Culture||1^No growth^L",
        "PID|2||p2",
        order("o2", "Chest film"),
        "OBX|1|TX|1&IMP||No effusion.",
        f"OBX|2|ED|2||^TEXT^HTML^Base64^{encoded('<p>Clear lungs.</p>')[:10]}",
        f"OBX|3|ED|2||^TEXT^HTML^Base64^{encoded('<p>Clear lungs.</p>')[10:]}",
    ]
    panel = "## Panel\n\n| Troponin | <0.04 ng/mL |\n| WBC | 14.0 10^9/L | 4-11 | H |\nCulture: No growth"
    assert read(tmp_path, "a.hl7", message("ORU^R01", *results)) == [
        Note(panel, "o1", DAY, "Panel", "p1"),
        Note("## Chest film\n\nImpression: No effusion.\nClear lungs.", "o2", DAY, "Chest film", "p2"),
    ]
    assert "marked as wrong" in caplog.text


def test_a_final_report_replaces_only_the_results_that_it_repeats(tmp_path):
    parts = [("P", "1^Film||Fracture"), ("F", "1^Film||Normal"), ("F", "2^Comment||Seen")]
    export = "".join(
        message("ORU^R01", order("o1", "Wrist", state), f"OBX|1|TX|{result}", sent=f"2024030{day}")
        for day, (state, result) in enumerate(parts, 4)
    )
    assert [note.text for note in read(tmp_path, "a.hl7", export)] == [
        "## Wrist\n\nFilm: Normal",
        "## Wrist\n\nComment: Seen",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (mdm("T01", "d1"), "no OBX"),
        (mdm("T02", "d1", encoded("%PDF-1.7")), "a PDF"),
        (message("MDM^T02"), "no TXA"),
        ("MSH|^~\\&|", "no type"),
        ("Log of the feed\n" + mdm("T02", "d1", "A"), "does not start with an MSH"),
        ("MSH|^^\\&|", "whole MSH"),
        ("BHS|^~\\&|\rOBX|1|TX|||A", "line 2.*whole MSH"),
    ],
    ids=range(7),
)
def test_a_message_without_text_says_why(tmp_path, content, cause):
    with pytest.raises(BiomtdnnError, match=cause):
        read(tmp_path, "a.txt", content)
