"""Invented rows as the checker would give them, and the pages for them, with no model."""

import json
from dataclasses import asdict, replace

from biomtdnn.checking.findings import (
    Claim,
    Completeness,
    Evidence,
    Omission,
    Review,
    Verdict,
    join_claims,
    label_of,
)
from biomtdnn.data.task_types.prediction import Span
from biomtdnn.reports.review.outputs import write_outputs

# Letters of two UTF-16 units and a Windows line end stand before each passage, to shift careless offsets.
NOTE = (
    " \U0001f600\U0001f600 Has a fever.\r\nSugars run high. '></script><b>&lt;</b> warfarin 5 mg daily.\n"
    "Allergic to penicillin. Lives alone."
)
RECORD = [
    {"id": "adm", "title": "Admission", "date": "2024-03-01", "text": "\U0001f600 Started on heparin."},
    {"id": "day3", "title": "Round", "date": "2024-03-03T08:30:00", "text": "Stable. Heparin was stopped."},
]
WRONG_DOSE = "Plan: \U0001f48a She takes warfarin 50 mg daily."


def place(words, note=None):
    text = next((one["text"] for one in RECORD if one["id"] == note), NOTE)
    return {"start": text.index(words), "end": text.index(words) + len(words), "note": note}


def claim(statement, support, passages=(), words=None, doubted=None, against=0.0):
    words = words or statement
    shares = {"supported": support, "contradicted": against, "not stated": 1 - support - against}
    label, start = label_of(shares), statement.index(words)
    evidence = tuple(Evidence(label, 0.9, text=one[0], **place(*one)) for one in passages)
    made = Claim(words, start, start + len(words), label, shares, evidence, reason="It is in doubt.")
    if not doubted:
        return made
    span = Span(statement.index(doubted), statement.index(doubted) + len(doubted), doubted, "value", 0.9)
    return replace(made, spans=(span,), severity="major", reason="Check the number.")


def sentence(statement, *arguments, **options):
    return join_claims(statement, [claim(statement, *arguments, **options)], False, 0)


def omission(words, kind, severity):
    return Omission(words, **place(words), kind=kind, severity=severity, probability=0.9)


FEVER = sentence("She has a fever.", 0.98, [("Has a fever.",)])
DOSE = sentence(WRONG_DOSE, 0.02, [("warfarin 5 mg daily.",)], doubted="50 mg", against=0.9)
DOSE = replace(DOSE, section="Plan")
SUGAR = sentence("She has hyperglycemia.", 0.3, [("Lives alone.",)])
SIGNED = Verdict.not_checked("Signed by Dr. Roy", "It is a signature.")
OMISSIONS = omission("Allergic to penicillin.", "allergy", "major"), omission("alone", "history", "minor")
# The contradicted claim decides the verdict, but the other one has less support.
_TWO = "She has no fever and has gout."
TWO_CLAIMS = join_claims(
    _TWO, [claim(_TWO, 0.35, words="no fever", against=0.6), claim(_TWO, 0.04, words="gout")], False, 0
)
HEPARIN = sentence(
    "She is on heparin.", 0.1, [("Heparin was stopped.", "day3"), ("Started on heparin.", "adm")], against=0.8
)


def summary_of(verdicts):
    return " ".join(verdict.statement for verdict in verdicts)


def row(id, verdicts, omissions=(), coverage=None, problem=None, **others):
    found = {"id": id, "label": "", "note": NOTE, "summary": summary_of(verdicts), "previous": ""}
    found |= {"verdicts": list(map(asdict, verdicts)), "columns": {}, "source_hash": ""}
    found["premises"] = [" ".join(one.text for one in verdict.evidence) for verdict in verdicts]
    return found | asdict(Completeness(tuple(omissions), coverage, problem)) | others


def broken_row(id, **others):
    found = {"id": id, "label": "", "note": "", "summary": "", "columns": {}, "source_hash": ""}
    return found | {"error": "The note is empty."} | others


def record_row(id, verdicts):
    missing = ["One note is a scan, and was not read."]
    return row(id, verdicts, note="", record="r", notes=RECORD, missing_notes=missing)


def ward():
    """List a row of each kind, out of the page's order."""
    return [
        row("clear", [FEVER], coverage=1.0),
        broken_row("broken"),
        record_row("stay", [HEPARIN]),
        row("<i>dose", [FEVER, DOSE, SUGAR, SIGNED], OMISSIONS, 0.6),
        row("two", [TWO_CLAIMS]),
    ]


def walks(count):
    return [sentence(f"She walked {metres} metres.", 0.2, [("Lives alone.",)]) for metres in range(count)]


def write_review(folder, rows):
    """Write a review's files as the command does, and give the page's address."""
    folder.mkdir(parents=True, exist_ok=True)
    numbered = json.loads(json.dumps([one | {"row": number} for number, one in enumerate(rows, 1)]))
    write_outputs(folder, lambda: numbered, {}, 0.5)
    return (folder / "review.html").as_uri()


def reply(verdicts, omissions=(), coverage=None, problem=None):
    return Review.of(verdicts, {}, Completeness(tuple(omissions), coverage, problem)).to_dict()
