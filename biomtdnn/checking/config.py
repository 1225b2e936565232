"""The checker's thresholds and sizes. A trained model saves them, and its word lists are in text/rules."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from biomtdnn.models.manifest import Manifest
from biomtdnn.settings import Settings


class Correction(Settings):
    """What `adapt` fitted to a site's verdicts: a change to the log-odds that a claim is an error."""

    shift: float = 0
    scale: float = 1
    weights: tuple[float, ...] = ()  # on the adapter's vector for the claim
    clears: bool = True  # whether it may lower the odds
    raises: bool = True


class CheckerConfig(Settings):
    """The numbers that shape what a model reads and how its answers count, chosen on the dev statements."""

    # Characters of evidence: for any claim, for each of its characters, at most, and more for a transcript.
    evidence: int = 260
    evidence_per_character: int = 3
    most_evidence: int = 700
    evidence_for_speech: int = 150
    least_gain: float = 0.08  # of the best passage's; with less, a passage is left out
    sentence_encoder: str | None = None  # a stock model that finds passages by meaning too
    cited_gain: float = 0.4  # a passage is shown as evidence if it has this share of the best one's gain
    stock_temperature: float = 2.0  # stock models are far too sure of themselves on notes
    doubtful: tuple[float, float] = (0.05, 0.85)  # a claim with support between these gets the second reader
    word_weight: float = Field(
        default=0.5, ge=0, le=1
    )  # of the most doubted word, beside the verdict's own head
    caution_for_speech: float = 0  # added to the log-odds of an error, if the source is a transcript
    caution_for_omissions: float = 0  # added to the log-odds of each omission, before its threshold
    major_above: float = 0.5  # the probability past which an error is called major
    mismatch_precision: float = 0.95  # about how often a comparison in code is right
    conflict_above: float = 0.75  # each side of a conflict must be at least this likely
    corrections: tuple[Correction, ...] = ()  # the oldest first
    # A model for omissions has these.
    fact_word_above: float = 0.12  # the probability past which a word is part of a fact
    opening_above: float = 0.3  # and past which such a word begins a new fact
    same_fact_above: float = 0.8  # the cosine past which two places state one fact
    partly_weight: float = 0.25  # how far a partly covered fact counts as omitted, unless it is a drug


def checker_settings(manifest: Manifest) -> CheckerConfig:
    return CheckerConfig.parse(manifest.checker, "the model's checker settings")


def for_other_weights(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Give the settings that a new model inherits. Corrections hold only for their own weights."""
    return {key: value for key, value in settings.items() if key != "corrections"}
