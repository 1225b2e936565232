"""A claim's time chooses its evidence among dated notes, and code decides what it can."""

import random
from datetime import date, datetime, timedelta

import pytest

from biomtdnn import Note
from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.record.timing.phrases import find_times, without
from biomtdnn.checking.record.timing.readings import ValueReader
from biomtdnn.checking.record.timing.stay import Stay
from tests.checking.fakes import Believer, Reader

HISTORY = "He has had three days of fever and he has flank pain on the right side."
STAY = [
    Note("Creatinine 5.0.", "clinic", date(2024, 1, 9), "Renal clinic"),
    Note(
        f"{HISTORY}\n\nCr 2.9 (baseline 1.0), Na 126, weight 92 kg. Pneumonia. He is NPO.\n\n"
        "Start cefepime. Hold metformin. Takes hydrochlorothiazide.",
        "ed",
        datetime(2024, 3, 2, 22),
        "ED note",
    ),
    Note("Stent inserted. Catheter placed.", "op", datetime(2024, 3, 3, 3), "Operation note"),
    Note("Cr 3.4, Na 129. Delirium. Continue cefepime. Glargine 24 units daily.", "3", date(2024, 3, 3)),
    Note("Cr 3.1, down from 3.4. Pneumonia ruled out. Stop hydrocortisone.", "4", date(2024, 3, 4)),
    Note("Normal kidneys.", "scan", date(2024, 3, 4), "Ultrasound"),
    Note(
        "No flank pain. Stop cefepime. Catheter removed. Reduce glargine to 20 units.", "5", date(2024, 3, 5)
    ),
    Note(
        f"{HISTORY}\n\nAfebrile, orientated, eating. Cr 1.1, Na 138, wt 88 kg.\n\n"
        "Continue cefepime.\n\nResume metformin.",
        "last",
        date(2024, 3, 6),
    ),
]


class Doubter(Reader):
    """Finds nothing stated, so that only code can support a claim."""

    def answer(self, premise, hypothesis):
        return 0


@pytest.fixture(scope="module")
def record():
    return Checker(Reader()).read(STAY)


def judged(reader, source, claim):
    [verdict] = Checker(reader).verify(source, [claim])
    return verdict


@pytest.mark.parametrize(
    ("claim", "note"),
    [
        ("Creatinine peaked at 3.4.", "3"),
        ("Creatinine peaked on 3 March.", "3"),
        ("Admission creatinine was 2.9.", "ed"),
        ("Creatinine was 3.1 on hospital day 3.", "4"),
        ("On post-op day 1, creatinine was 3.1.", "4"),
        ("Creatinine is 1.1.", "last"),
        ("Creatinine improved from 3.4 to 1.1.", "3"),
        ("Sodium rose to 138 from 126.", "ed"),
        ("He weighed 92 kg on admission and 88 kg at discharge.", "ed"),
        ("Her hyponatremia resolved.", "last"),
        ("Kidney function improved.", "last"),
        ("His delirium resolved.", "last"),
        ("Cefepime was discontinued on March 5.", "5"),
        ("Metformin was restarted.", "last"),
    ],
)
def test_code_bears_out_what_the_values_and_the_orders_show(record, claim, note):
    reader = Doubter()
    verdict = judged(reader, record, claim)
    assert (verdict.label, verdict.evidence[0].note, reader.premises) == ("supported", note, [])


@pytest.mark.parametrize(
    ("claim", "note"),
    [
        ("Creatinine peaked at 3.1.", "3"),
        ("Creatinine peaked at 5.0.", "3"),  # before this stay
        ("Creatinine peaked on 4 March.", "3"),
        ("Creatinine was 3.4 on admission.", "ed"),
        ("Creatinine was 3.1 at discharge.", "last"),
        ("Her lowest sodium was 129.", "ed"),
        ("Sodium fell from 126 to 138.", "last"),
        ("Hyponatremia worsened.", "last"),
        ("He had pneumonia.", "4"),
        ("He has flank pain.", "5"),  # the last note only copies it
        ("He is on cefepime.", "5"),
        ("He was discharged with a catheter.", "5"),
        ("Metformin remains on hold.", "last"),
        ("He is NPO.", "last"),
        ("He takes glargine 24 units daily.", "5"),
        ("Cefepime was started on 3 March.", "ed"),
        ("An ultrasound was done on 5 March.", "scan"),
        ("He was admitted on 4 March.", "ed"),
    ],
)
def test_code_objects_to_what_is_true_only_of_another_time(record, claim, note):
    verdict = judged(Believer(window=500), record, claim)
    assert (verdict.label, verdict.conflicting, verdict.evidence[0].note) == ("contradicted", False, note)


@pytest.mark.parametrize(
    "claim",
    [
        "He had a fever.",
        "He had flank pain on admission.",
        "He received cefepime.",
        "He takes hydrochlorothiazide.",
        "Pneumonia was suspected.",
        "Creatinine was 3.4.",
    ],
)
def test_code_has_no_objection_to_what_held_at_its_time(record, claim):
    assert not judged(Believer(window=500), record, claim).flagged


@pytest.mark.parametrize(
    "claim", ["Creatinine peaked at 3.4 after contrast.", "Metformin was stopped.", "Creatinine was 1.0."]
)
def test_code_does_not_support_more_than_it_has_compared(record, claim):
    assert judged(Doubter(window=500), record, claim).label != "supported"


def test_the_reader_sees_one_day_and_then_the_others(record):
    reader = Reader(window=500)
    assert judged(reader, record, "Stent inserted on 3 March.").label == "supported"
    wrong = judged(reader, record, "Stent on 5 March.")
    assert (wrong.label, wrong.claims[0].mismatch, wrong.evidence[0].note) == ("contradicted", "time", "op")
    assert wrong.claims[0].text == "Stent on 5 March." and "Stent" not in reader.premises[1]


def test_only_what_time_does_not_explain_is_conflicting():
    def conflicting(first, second):
        notes = [Note("She has a fever.", date=first), Note("She has no fever.", date=second)]
        return judged(Reader(), notes, "Fever.").conflicting

    day = date(2024, 3, 2)
    assert conflicting(None, None) and conflicting(day, day) and conflicting(None, day)
    assert not conflicting(day, day + timedelta(1)) and not conflicting(day + timedelta(1), day)


def test_peaks_agree_with_the_greatest_value_in_any_order_of_notes():
    rng = random.Random(0)
    for _ in range(3):
        values = rng.sample(range(20, 400), 5)
        notes = [Note(f"CRP {one}.", str(one), date(2024, 3, day)) for day, one in enumerate(values, 1)]
        claims = [f"CRP peaked at {one}." for one in values]
        verdicts, again = (list(Checker(Believer()).verify(rng.sample(notes, 5), claims)) for _ in range(2))
        assert [not one.flagged for one in verdicts] == [one == max(values) for one in values]
        assert verdicts == again


def test_a_chart_beside_a_transcript_is_no_speech():
    notes = [
        Note("Doctor: Any cough?\nPatient: Yes, a dry cough.", title="Visit"),
        Note("Gout.", title="Chart"),
    ]
    read = Checker(Reader()).read(notes)
    assert [read.windows(claim)[0].is_spoken for claim in ("A dry cough.", "Gout.")] == [True, False]


def stay_of(*days, text="Seen."):
    return Stay(Checker(Reader()).read([Note(text, date=date(2024, *day)) for day in days]).notes)


@pytest.mark.parametrize(
    ("days", "text", "meant"),
    [
        ([(3, 2), (3, 6)], "Seen.", date(2024, 3, 4)),
        ([(4, 1), (4, 6)], "Seen.", date(2024, 4, 3)),
        ([(3, 4), (3, 14), (3, 24), (4, 3)], "Seen.", None),
        ([(3, 4), (3, 14), (3, 24), (4, 3)], "Seen on 24/03/2024.", date(2024, 4, 3)),
        ([(3, 4), (3, 14), (3, 24), (4, 3)], "Seen on 3/24.", date(2024, 3, 4)),
    ],
)
def test_the_order_of_day_and_month_comes_from_the_record(days, text, meant):
    assert [one.day for one in find_times("Seen on 3/4.", stay_of(*days, text=text))] == [meant]


def test_a_date_that_cannot_be_read_is_not_passed():
    notes = [Note("Seen.", date=date(2024, *day)) for day in [(3, 4), (3, 14), (3, 24), (4, 3)]]
    assert judged(Believer(), notes, "Seen on 3/4.").label == "not stated"


def test_a_phrase_of_time_comes_out_whole():
    stay = stay_of((3, 2), (3, 6))
    for text, rest in {
        "On the day of discharge, he was well.": "He was well.",
        "She was discharged home on aspirin.": "She was on aspirin.",
        "A scan (March 3rd) was normal.": "A scan was normal.",
        "He bled on the second hospital day.": "He bled.",
        "Pain was 8/10 for 3/7, on 1/2 tablet.": "Pain was 8/10 for 3/7, on 1/2 tablet.",
        "The discharge stank on admission to ICU.": "The discharge stank on admission to ICU.",
    }.items():
        assert without(text, find_times(text, stay)) == rest


def test_only_the_patients_own_values_are_read():
    values = ValueReader(open_analyser())
    for text, read in {
        "Cr 1.3 -> 2.1, K 4.0 (3.5-5.1)": [("creatinine", 2.1), ("potassium", 4.0)],
        "Spiked 39.4. RR 22, 97% RA": [
            ("temperature", 39.4),
            ("respiratory rate", 22),
            ("oxygen saturation", 97),
        ],
        "Goal K 4.0; urine sodium 20; magnesium 2 g; CRP <5; Hb 9.1 last year": [],
    }.items():
        assert [(one.name, one.number) for one in values.read(text) if one.is_current] == read
