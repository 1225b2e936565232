"""Compares what a claim affirms with how the note asserts the same terms."""

import re
from collections.abc import Iterator, Sequence

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm
from biomtdnn.checking.checks.check import Check, Mismatch
from biomtdnn.checking.findings import CONTRADICTED, NOT_STATED
from biomtdnn.checking.mentions import HEDGE, is_denied, is_unasserted
from biomtdnn.text.parts import Passage

_PAST = re.compile(r"\b(?:was|were|had|took|received|admission|home|prior|before|initially)\b", re.IGNORECASE)
# In "she should continue it", the "should" is no doubt.
_GOES_ON_TAKING = re.compile(r"\b(?:should|will)(?= (?:continue|keep taking|remain on|stay on)\b)", re.I)
_AS_NEEDED = re.compile(r"\b(?:prn|(?:as|when|if) (?:needed|required))\b", re.I)  # so it affirms no symptom
_STOP_IS_NOT_FINAL = re.compile(r"\b(?:resum\w+|restart\w*|before|prior to|until|if)\b", re.IGNORECASE)
# "No further seizures" and "no new edema" do not say that there were none.
_DENIES_ONLY_MORE = re.compile(
    r"\b(?:further|new|more|other|additional|recurren\w+|worsening)\b", re.IGNORECASE
)


class AssertionCheck(Check):
    """Finds a term that the claim affirms and the note denies, stops, doubts or gives to a relative."""

    name = "assertion"
    reason = "The source mentions this, but does not say that it is true of the patient now."

    def mismatches(self, claim: AnalysedText, evidence: Sequence[Passage]) -> Iterator[Mismatch]:
        for claimed in () if HEDGE.search(_GOES_ON_TAKING.sub("", claim.document.text)) else claim.terms:
            if is_unasserted(claimed) or is_denied(claimed) or "reference range" in claimed.term.meanings:
                continue
            mentions = self.mentions.of(claimed)
            # People answer around a question, so in speech a term may be affirmed without being named.
            if any(self._is_spoken(one) and not one.assertion.family for one in mentions):
                continue
            own = [one for one in mentions if not is_unasserted(one)]
            is_taken = claimed.assertion.drug_status == "current" and not _PAST.search(claim.document.text)
            if own and (all(map(self._is_fully_denied, own)) or (is_taken and self._is_given_up(own[-1]))):
                yield self._in_sentence(own[-1], CONTRADICTED)
            elif mentions and not own and not _AS_NEEDED.search(claim.document.text):
                yield self._in_sentence(mentions[-1], NOT_STATED)

    def _is_fully_denied(self, found: AssertedTerm) -> bool:
        first = min((cue.start for cue in found.assertion.cues), default=found.term.start)
        is_given_up = found.assertion.drug_status in ("stopped", "allergy")
        lead_in = self.mentions.document.text[max(first, found.term.start - 40) : found.term.end]
        return is_denied(found) and not is_given_up and not _DENIES_ONLY_MORE.search(lead_in)

    def _is_given_up(self, found: AssertedTerm) -> bool:
        """Say whether a drug is an allergy, or is stopped with no word of when or of starting again."""
        following = self.mentions.document.text[found.term.end : found.term.end + 80].partition("\n")[0]
        status = found.assertion.drug_status
        return status == "allergy" or (status == "stopped" and not _STOP_IS_NOT_FINAL.search(following))

    def _is_spoken(self, found: AssertedTerm) -> bool:
        sentence = self.mentions.document.sentence_at(found.term.start)
        return sentence is not None and sentence.speaker is not None

    def _in_sentence(self, found: AssertedTerm, verdict: str) -> Mismatch:
        sentence = self.mentions.document.sentence_at(found.term.start) or found.term
        return self.at(sentence.start, sentence.end, verdict)
