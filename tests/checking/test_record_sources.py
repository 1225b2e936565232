"""A source may be a text, pasted markup, a Note or several Notes, and evidence points into what was given."""

import base64
import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import permutations

import numpy as np
import pytest

from biomtdnn import BiomtdnnError, Note
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.evidence.meanings import NoteMeanings
from biomtdnn.checking.record import sources
from biomtdnn.cli.main import main
from biomtdnn.models.sentence_encoder import TextVectors
from biomtdnn.text.document import Document
from biomtdnn.text.joined import JoinedDocument
from biomtdnn.text.parts import Passage
from tests.checking.fakes import Reader, verify

CHART = Note("Family history:\n- Glaucoma\n\nLabs:\nSodium 131 mmol/L (135-145) L", "chart", title="Chart")
VISIT = Note("She has gout. She walks daily.", "visit", title="Visit")


def test_evidence_names_its_note_and_counts_in_it():
    for notes in permutations([CHART, VISIT]):
        for verdict, note in zip(verify(iter(notes), "Gout.", "Sodium 131."), (VISIT, CHART), strict=True):
            found = verdict.evidence[0]
            assert (verdict.label, found.note) == ("supported", note.id)
            assert note.text[found.start : found.end] == found.text


def test_one_note_is_read_as_its_text_is():
    plain, named = Reader(), Reader()
    [bare], [own] = (
        verify(CHART.text, "Sodium 131.", reader=plain),
        verify(CHART, "Sodium 131.", reader=named),
    )
    assert plain.premises == named.premises
    assert bare.evidence == tuple(replace(one, note=None) for one in own.evidence)


def test_a_source_is_not_cut_after_a_title():
    passages = Document.parse("Ms. Jones has gout. She has MS. She walks.").passages()
    assert [one.text for one in passages] == ["Ms. Jones has gout.", "She has MS.", "She walks."]


def test_a_note_without_an_id_is_named_by_its_place():
    notes = [Note("Gout.", date=date(2024, 3, 2)), Note("Rash."), Note("Cough.", "2"), Note(" ")]
    read = Checker(Reader()).read(notes).notes
    assert {note.id: note.document.text for note in read} == {"1": "Gout.", "#2": "Rash.", "2": "Cough."}


def test_dates_of_every_kind_are_put_in_order():
    west = timezone(timedelta(hours=-5))
    notes = [
        Note("Undated.", "a"),
        Note("Seen.", "b", date(2024, 3, 1), "Admission note"),
        Note("Seen.", "c", datetime(2024, 3, 1, 9)),
        Note("Seen.", "d", datetime(2024, 3, 2, 1, tzinfo=UTC)),
        Note("Seen.", "e", datetime(2024, 3, 1, 23, tzinfo=west)),
        Note("Seen.", "f", date(2024, 3, 2), "Ward round"),
        Note("Seen.", "g", date(2024, 3, 2), "Discharge note"),
    ]
    assert sources.checked_notes(notes[::-1]) == sources.checked_notes(notes[3:] + notes[:3]) == notes


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no notes"),
        (None, "not NoneType"),
        (b"Gout.", "not bytes"),
        ({"text": "Gout."}, "not dict"),
        ([VISIT, "Gout."], "Note 2 of the source must be a Note, not str"),
        ([VISIT, CHART, VISIT], "Notes 1 and 3 have the same id"),
        ([replace(VISIT, patient="a"), replace(CHART, patient="b")], "several patients"),
        ([Note("Gout.", date="04/03/2024")], "date of note 1 must be"),
        ([Note("Gout.", date=date.min)], "in the year 1"),
        ([Note("Gout.", 7)], "id of note 1 must be text"),
        ([Note(None)], "Note 1 must be text"),
        ([Note(" "), Note("")], "no text"),
        ([Note("a" * 900_000)] * 4, "over 3,000,000 characters"),
        ([VISIT, Note("%PDF-1.7", "scan")], "Note scan cannot be read: it is a PDF"),
    ],
)
def test_a_bad_source_is_refused(source, message):
    with pytest.raises(BiomtdnnError, match=message):
        Checker(Reader()).read(source)


def test_the_command_checks_against_an_export(tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.csv").write_text("id,date,text\na,2024-03-01,CRP 90.\nb,2024-03-02,CRP 12.\n")
    (tmp_path / "summary.txt").write_text("CRP peaked at 12.")
    monkeypatch.setattr("biomtdnn.cli.verify.open_model", lambda arguments: Reader())
    assert main(["verify", "fake", str(tmp_path / "notes.csv"), str(tmp_path / "summary.txt")]) == 0
    verdict = json.loads(capsys.readouterr().out)
    assert (verdict["label"], verdict["evidence"][0]["note"]) == ("contradicted", "a")


def test_only_a_long_repeat_is_a_copy():
    history = "She has had a productive cough for three days. She smokes ten cigarettes a day."
    texts = [f"{history}\n\nAfebrile.", "Febrile.", f"Afebrile.\n\nEating well.\n\n{history}"]
    notes = [Note(text, date=date(2024, 3, day)) for day, text in enumerate(texts, 1)]
    first, _, last = Checker(Reader()).read(notes).notes
    assert not first.copies and not last.is_copied(0)
    assert last.origin(texts[2].index("smokes")) is first


def test_repeated_text_is_encoded_once():
    class Encoder:
        def read(self, texts):
            seen.extend(texts)
            return [TextVectors(own := np.eye(3)[len(text)], own[None]) for text in texts]

    seen = []
    meanings = NoteMeanings([Passage(0, 1, text) for text in ("a", "bb", "a")], Encoder())
    assert seen == ["a", "bb"] and meanings.likeness(*Encoder().read(["a"])).words.tolist() == [[1, 0, 1]]


def test_joined_notes_say_what_each_says_alone():
    texts = [CHART.text, "Asthma.\nSmoker: no", "Doctor: Any fever?\nPatient: No."]
    documents = [Document.parse(text) for text in texts]
    whole = JoinedDocument(documents)
    assert [one.text for one in whole.passages()] == [p.text for one in documents for p in one.passages()]
    marks = [whole.assertion(at := whole.text.index(word), at + 5) for word in ("Glauc", "Asthm", "fever")]
    assert [(one.family, one.negated) for one in marks] == [(True, False), (False, False), (False, True)]
    answer = whole.sentence_at(whole.text.index("Smoker")).answer
    assert whole.text[slice(*answer.given)] == "no"


WORDS = ["She walks daily.", "She has gout in one toe.", "She has a dog."]
SEGMENTS = [{"start": n, "end": n + 1, "text": f" {text}"} for n, text in enumerate(WORDS)]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (
            "<p>She walks daily.</p><p>She has <b>gout</b>&nbsp;in one toe.</p>",
            "She has <b>gout</b>&nbsp;in one toe.",
        ),
        (json.dumps({"seen": True, "history": {"feet": " ".join(WORDS)}}), WORDS[1]),
        ("OBX|1|FT|R^Report||" + "\\.br\\".join(WORDS) + "||||||F", WORDS[1]),
        (json.dumps({"text": " ".join(WORDS), "segments": SEGMENTS}), WORDS[1]),
        (
            "1\n00:00:01,000 --> 00:00:04,200\nShe has gout\n\n2\n00:00:04,600 --> 00:00:08,900\nin one toe.",
            "She has gout\n\n2\n00:00:04,600 --> 00:00:08,900\nin one toe.",
        ),
    ],
)
def test_pasted_markup_is_read_as_its_words_and_cited_as_it_was_given(markup, shown):
    reader = Reader()
    [verdict] = verify(markup, "She has gout in one toe.", reader=reader)
    found = verdict.evidence[0]
    assert verdict.label == "supported" and WORDS[1] in reader.premises[0]
    assert markup[found.start : found.end] == found.text == shown


def test_encoded_words_are_cited_by_the_whole_text():
    data = base64.b64encode(" ".join(WORDS).encode()).decode()
    content = [{"attachment": {"contentType": "text/plain", "data": data}}]
    markup = json.dumps({"resourceType": "DocumentReference", "status": "current", "content": content})
    found = verify(markup, "Gout in one toe.")[0].evidence[0]
    assert (found.start, found.end, found.text) == (0, len(markup), WORDS[1])


def test_a_review_names_the_part_of_a_pasted_export_that_was_not_read():
    held = [
        {"contentType": "text/plain", "data": "RmV2ZXIu"},
        {"contentType": "application/pdf", "url": "a.pdf"},
    ]
    notes = [{"resourceType": "DocumentReference", "content": [{"attachment": one}]} for one in held]
    export = json.dumps({"resourceType": "Bundle", "entry": [{"resource": one} for one in notes]})
    review = Checker(Reader()).review(export, "Fever.")
    assert len(review.to_dict()["missing_notes"]) == 1 and review.verdicts[0].label == "supported"
