"""What holds for every comparison in the table of checks."""

import pkgutil
import re

import pytest

from biomtdnn.checking import checks
from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.checks.check import Check
from biomtdnn.checking.checks.table import CHECKS
from biomtdnn.checking.evidence.windows import NoteEvidence

# For each check: a sentence of a note, a claim that it does not bear out, and a claim that it does.
EXAMPLES = {
    "quantity": ("Takes metformin 500 mg.", "She takes metformin 850 mg.", "She takes metformin 0.5 g."),
    "side": ("Swollen left knee.", "The right knee is swollen.", "The left knee is swollen."),
    "assertion": ("Denies chest pain.", "She has chest pain.", "She has no chest pain."),
    "level": ("The infant's BP is 80/50.", "He has hypotension.", "His BP is 80/50."),
    "reading": ("Potassium 6.8.", "The potassium is normal.", "The potassium is high."),
    "item": (
        "Takes aspirin, warfarin, digoxin, metformin, insulin, ramipril.",
        "Aspirin, warfarin, digoxin, zolpidem, metformin, insulin, ramipril",
        "Coumadin, aspirin, digoxin, metformin, insulin, ramipril",
    ),
    "correction": ("Her left, sorry, right knee hurts.", "Her left knee hurts.", "Her right knee hurts."),
    "regimen": (
        "Takes digoxin daily and methotrexate weekly.",
        "She takes methotrexate daily.",
        "She takes methotrexate once a week.",
    ),
    "size": ("There is a 3 x 4 cm ulcer.", "The ulcer is 3 x 3 cm.", "The ulcer is 40 x 30 mm."),
    "pair": ("AST and ALT are 48 and 112 U/L, respectively.", "AST is 112 U/L.", "AST is 48 U/L."),
    "suspicion": ("I am worried that you have torn your labrum.", "Torn labrum.", "Possibly a torn labrum."),
    "refusal": ("Asked about fever, he says I don't know.", "I don't know.", "He does not know."),
    "colour": ("The sputum is green.", "Her sputum is yellow.", "Her sputum is green."),
}


class ColourCheck(Check):
    """All that a new check needs, besides its line in the table."""

    name = "colour"
    reason = "The source gives another colour."

    def mismatches(self, claim, evidence):
        colours = re.compile("green|yellow").findall
        claimed = set(colours(claim.document.text))
        if claimed and not any(claimed.intersection(colours(one.text)) for one in self.passages):
            yield from (self.at(one.start, one.end) for one in evidence if colours(one.text))


@pytest.fixture(params=[*CHECKS, ColourCheck], ids=lambda check: check.name)
def check(request):
    CHECKS.append(ColourCheck)
    yield request.param
    CHECKS.remove(ColourCheck)


def mismatch(note, claim):
    [window] = NoteEvidence(note, open_analyser()).windows(claim)
    return window.mismatch


def test_a_check_objects_to_its_example_and_points_into_the_note(check):
    sentence, wrong, _ = EXAMPLES[check.name]
    note = f"😀 Seen in clinic today.\r\n\r\n{sentence}\r\n\r\nWalks the dog."
    found = mismatch(note, wrong)
    assert (found.check, found.reason) == (check.name, check.reason)
    assert found.verdict in ("contradicted", "not stated")
    assert note[found.start : found.end] == sentence


def test_a_check_is_silent_unless_the_note_disagrees(check):
    sentence, wrong, right = EXAMPLES[check.name]
    assert mismatch(sentence, right) is None
    assert mismatch("Walks the dog.", wrong) is None
    assert mismatch(f"{sentence}\n\n{wrong}", wrong) is None


def test_a_check_has_its_own_name_and_one_sentence_for_a_reason(check):
    assert [other.name for other in CHECKS].count(check.name) == 1
    assert re.fullmatch(r"[A-Z][^.]+\.", check.reason)


def test_each_file_of_checks_has_one_line_in_the_table():
    files = {module.name for module in pkgutil.iter_modules(checks.__path__)} - {"check", "table"}
    assert sorted(check.__module__.rpartition(".")[2] for check in CHECKS) == sorted(files)
