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


def days_of(texts):
    return [Note(text, date=date(2024, 3, day)) for day, text in enumerate(texts.split(" | "), 3)]


CREATININE = "Creatinine 2.1. | Creatinine 3.0. | Creatinine 0.9."
STARTED = "Warfarin was started during this admission."


@pytest.mark.parametrize(
    ("texts", "true", "false"),
    [
        (CREATININE, "Creatinine was 2.1 on admission.", "Creatinine was 2.1 on admission and at discharge."),
        (CREATININE, "Creatinine was 3.0 during admission.", "Creatinine was 3.0 before admission."),
        (CREATININE, "Creatinine was 3.0 before falling to 0.9.", "Creatinine was 2.1 after 3.0."),
        (CREATININE, "Creatinine was 3.0.", "Creatinine was 3.0 today."),
        (CREATININE, "Creatinine gradually improved.", "Creatinine hardly improved."),
        (CREATININE, "AKI fully resolved.", "AKI partially resolved."),
        ("Has a cough. | No cough.", "The cough resolved completely.", "The cough resolved surgically."),
        ("Sodium 156. | Sodium 140.", "Hypernatremia resolved.", "Hyponatremia resolved."),
        ("Sodium 156. | Sodium 148.", "Hypernatremia improved.", "Hyponatremia improved."),
        ("Potassium 4.2. | Potassium 6.4.", "Hyperkalemia worsened.", "Hypokalemia worsened."),
        ("Creatinine 0.9. | Creatinine 0.7.", "Creatinine fell.", "AKI improved."),
        ("CRP 50. | CRP >300. | CRP 20.", "CRP was 20 at discharge.", "CRP peaked at 50."),
        ("CRP 50. | CRP >300. | CRP 20.", "The lowest CRP was 20.", "CRP peaked on 3 March."),
        ("CRP 50. | CRP 20. | CRP jumped to 90.", "CRP was 50 on admission.", "CRP was 20 at discharge."),
        ("CRP 50. | CRP 20. | CRP jumped to 90.", "CRP fell from 50 to 20.", "CRP fell."),
        ("Glucose 110. | Her husband's glucose was 300.", "Glucose was 110.", "Glucose was 300."),
        ("Glucose 110. | Never had a glucose of 300.", "Glucose was 110.", "Glucose peaked at 300."),
    ],
)
def test_code_supports_a_course_and_not_its_false_twin(texts, true, false):
    verdicts = Checker(Doubter(window=500)).verify(days_of(texts), [true, false])
    assert [one.label == "supported" for one in verdicts] == [True, False]


@pytest.mark.parametrize(
    ("claim", "first", "true", "false"),
    [
        (STARTED, "Seen.", "Start warfarin.", "Do not start warfarin."),
        (STARTED, "Seen.", "Warfarin started.", "Warfarin was never started."),
        (STARTED, "Seen.", "Agreed to start warfarin.", "Too early to start warfarin."),
        (STARTED, "Seen.", "Started warfarin today.", "Started warfarin 3 years ago."),
        ("Warfarin was stopped.", "Takes warfarin.", "Stop warfarin.", "Refused to stop warfarin."),
        ("Warfarin was stopped.", "Takes warfarin.", "Stop warfarin now.", "Stop warfarin next week."),
        (
            "Metoprolol was increased from 25 mg to 50 mg.",
            "Metoprolol 25 mg.",
            "Increase metoprolol to 50 mg.",
            "Do not increase metoprolol to 50 mg.",
        ),
        (
            "Pleural effusion resolved.",
            "Left pleural effusion.",
            "No pleural effusion.",
            "No right pleural effusion.",
        ),
        ("Confusion resolved.", "Has confusion.", "Oriented.", "Oriented to person only."),
    ],
)
def test_code_supports_a_change_only_if_the_note_says_that_it_was_made(claim, first, true, false):
    verdicts = (judged(Doubter(window=500), days_of(f"{first} | {last}"), claim) for last in (true, false))
    assert [one.label == "supported" for one in verdicts] == [True, False]


@pytest.mark.parametrize(
    ("texts", "claim"),
    [
        (CREATININE, "Creatinine was 0.9 after peaking at 3.0."),
        ("Hold warfarin. | Do not restart warfarin.", "Warfarin remains on hold."),
    ],
)
def test_code_has_no_objection_to_a_course_told_backwards_or_a_restart_refused(texts, claim):
    assert not judged(Believer(window=500), days_of(texts), claim).flagged


def test_two_notes_of_one_moment_do_not_say_which_value_was_last():
    notes = [*days_of("Creatinine 2.1. | Creatinine 3.0."), Note("Creatinine 0.9.", date=date(2024, 3, 4))]
    assert judged(Doubter(window=500), notes, "Creatinine rose.").label == "not stated"
    assert not judged(Believer(window=500), notes, "Creatinine normalized.").flagged


@pytest.mark.parametrize(
    "text",
    [
        "Creatinine was 1.2 by 0001-01-01.",
        "Fever by 0001-01-02.",
        "CREAT\u0130N\u0130NE 2.1.",
        "Fever on the f\u0131rst hospital day.",
    ],
)
def test_a_placeholder_date_or_a_turkish_i_is_checked_like_any_text(text):
    notes = [*days_of(f"{CREATININE} | {text}"), Note("Fever.")]
    assert judged(Believer(window=500), notes, text).label == "supported"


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
