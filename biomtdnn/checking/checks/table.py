"""The comparisons that code makes, since a model only guesses at them. A new one is a file and a line."""

from collections.abc import Sequence

from biomtdnn.checking.analysis import AnalysedText
from biomtdnn.checking.checks import (
    assertions,
    corrections,
    levels,
    lists,
    pairs,
    quantities,
    readings,
    refusals,
    regimens,
    sides,
    sizes,
    suspicions,
)
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import CONTRADICTED
from biomtdnn.text.parts import Passage

CHECKS: list[type[Check]] = [
    corrections.CorrectionCheck,
    quantities.QuantityCheck,
    regimens.RegimenCheck,
    sizes.SizeCheck,
    pairs.PairCheck,
    sides.SideCheck,
    assertions.AssertionCheck,
    suspicions.SuspicionCheck,
    refusals.RefusalCheck,
    levels.LevelCheck,
    readings.ReadingCheck,
    lists.ListCheck,
]


def first_mismatch(
    checks: Sequence[Check], claim: AnalysedText, evidence: Sequence[Passage]
) -> Mismatch | None:
    """Return the first contradiction in the table's order, or else the first mismatch of any kind."""
    found = (one for check in checks for one in check.mismatches(claim, evidence))
    return min(found, key=lambda one: one.verdict != CONTRADICTED, default=None)
