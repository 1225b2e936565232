"""Regimens, slips of the tongue, sides and spoken numbers, as the comparisons and the premise read them."""

import re
from pathlib import Path

import pytest

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.evidence.conversions import with_conversions
from biomtdnn.checking.evidence.windows import NoteEvidence

BLOCKS = Path(__file__).with_name("regimen_cases.txt").read_text("utf-8").split("\n\n")[1:]


@pytest.fixture(scope="module")
def analyser():
    return open_analyser()


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block[:30])
def test_code_finds_each_wrong_claim_and_no_true_one(block, analyser):
    source, *claims = block.strip().split("\n")
    note = NoteEvidence(source.replace("|", "\n"), analyser)
    found = {
        claim: [one.mismatch.check for one in note.windows(claim[2:]) if one.mismatch] for claim in claims
    }
    assert {claim: checks for claim, checks in found.items() if bool(checks) != (claim[0] == "-")} == {}


@pytest.mark.parametrize(
    ("premise", "claim"),
    [
        ("Methotrexate every Monday (once a week).", "Methotrexate once a week."),
        ("Codeine PO (by mouth) prn (as needed).", "Codeine by mouth as needed."),
        ("Amitriptyline 10 mg nocte (at night).", "Amitriptyline at night."),
        ("One in the morning and one at night (twice a day).", "It is taken twice a day."),
        ("Give 90 mg/kg/day in two doses (45 mg/kg per dose).", "Give 45 mg/kg per dose."),
        ("Give 2 g daily in two divided doses (1 g twice daily).", "Give 1 g twice daily."),
        ("Weight 16 kg. Give 10 mg/kg (160 mg per dose) as needed.", "Give 160 mg as needed."),
        ("Metformin 500 mg BID (1 g a day in all).", "Metformin 1 g per day."),
        ("Take 20 mg for 5 days, then 10 mg for 5 days (10 days in all).", "Take it for 10 days."),
        ("It is ninety eight. one (98.1).", "It is 98.1."),
        ("A one by two inch (1 x 2 inch) wound.", "A 1 x 2 inch wound."),
        ("AST and ALT are 48 and 112 U/L, respectively (AST: 48 U/L; ALT: 112 U/L).", "ALT is 112 U/L."),
        ("Metformin 500 mg BID.", "Metformin 500 mg per day."),
        ("Give 90 mg/kg/day in two doses.", "Give 90 mg/kg per dose."),
        ("Give 1.5 g (1500 mg) over 24 hours.", "Give 1500 mg over 24 hours."),
        ("Codeine PO.", "Codeine by injection."),
    ],
)
def test_only_what_is_true_is_restated_in_the_claims_words(premise, claim):
    assert with_conversions(re.sub(r" \(.*?\)", "", premise), claim) == premise


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("It's the left, sorry, the right knee.", "It's the right knee."),
        ("My left knee, I mean my right knee, hurts.", "My right knee, hurts."),
        ("The left knee. Sorry, the right.", "The right knee."),
        ("Ten milligrams, no, twenty.", "twenty milligrams."),
        ("Sorry, my left knee and my right hip hurt.", None),
        ("Two weeks of cough. I mean, I took three days off.", None),
        ("Doctor: The left? Patient: No, the right.", None),
        ("My left hip.\nSorry, the right.", "My right hip.\nSorry, the right."),
    ],
)
def test_the_model_reads_what_the_speaker_meant(said, meant):
    assert with_conversions(said, "It hurts.") == (meant or said)
