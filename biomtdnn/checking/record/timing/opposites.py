"""Knows the states of a patient that exclude each other, and that notes name in different words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.checking.record.timing.states import CLAUSE_END, ENDS, NOT_YET, any_word
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage


class Opposites(NamedTuple):
    """The words for each of two such states."""

    unwell: re.Pattern[str]
    well: re.Pattern[str]

    def side(self, text: str) -> bool | None:
        """Say whether the last word of a text on this has the patient well."""
        found = [(one, is_well) for is_well, words in enumerate(self) for one in words.finditer(text)]
        for one, is_well in sorted(found, key=lambda pair: -pair[0].end()):
            before = CLAUSE_END.split(text[: one.start()])[-1]
            clause = before + one[0] + CLAUSE_END.split(text[one.end() :])[0]
            is_within_well = not is_well and any(
                own and o.start() <= one.start() < o.end() for o, own in found
            )
            if not (is_within_well or NEGATION.search(before) or NOT_YET.search(clause)):
                return None if not is_well and ENDS.search(clause) else bool(is_well)
        return None


_OPPOSITES = [
    Opposites(
        any_word(r"NPO|NBM|(?:nil|nothing) by mouth"),
        any_word(
            r"eat(?:ing|s)|ate|tolerat\w+ (?:\w+ ){0,3}(?:diet|food|meals|PO|solids)"
            r"|(?:regular|normal|light|soft|full) diet"
        ),
    ),
    Opposites(
        any_word(
            r"(?:on|requir\w+|needs?|needing|supplemental|home) (?:oxygen|O2)(?! sat)|nasal cannula|HFNC"
            r"|high-flow|venturi"
            r"|(?:on )?\d+ ?(?:L|lit(?:er|re)s?)(?:/min)? (?:NC|O2|(?:of )?oxygen)|% on \d+ ?L"
        ),
        any_word(r"room air|on air|(?<=% )(?-i:RA|OA)|on (?-i:RA)|off (?:oxygen|O2)"),
    ),
    Opposites(
        any_word(r"(?:re-?)?intubated|ventilated|on (?:the |a )?vent(?:ilator)?"), any_word(r"extubated")
    ),
    Opposites(
        any_word(r"confus(?:ed|ion)|deliri(?:um|ous)|disorient\w+|encephalopath\w+|drowsy|somnolent"),
        any_word(
            r"orient(?:at)?ed(?! (?:only|to \w+(?: and \w+)? only|x ?[12]))"
            r"|lucid|A&?Ox ?[34]|(?:usual|normal) self"
            r"|(?:baseline mental status|mental status (?:at|back to) baseline)"
        ),
    ),
    Opposites(
        any_word(r"diarrho?ea|loose stools?"), any_word(r"formed stools?|stools? (?:are |now )?formed")
    ),
    Opposites(any_word(r"febrile|pyrexial|fevers?|spiked"), any_word(r"afebrile|apyrexial|defervesced")),
    Opposites(
        any_word(r"(?<!has )(?<!of )(?:atrial fibrillation|(?-i:AF)|a-?fib)"),
        any_word(r"sinus rhythm|(?-i:N?SR)"),
    ),
]


class OpposedStates:
    """The passages of a record that put the patient on either side of each pair of opposites."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._sides: dict[Opposites, dict[int, bool]] = {}

    def of(self, claim: str) -> Iterator[tuple[bool, dict[int, bool]]]:
        """Yield the side that a claim takes on each pair that it names, with the passages' sides."""
        for pair in _OPPOSITES:
            if (claimed := pair.side(claim)) is not None:
                if pair not in self._sides:
                    sides = enumerate(pair.side(passage.text) for passage in self._passages)
                    self._sides[pair] = {number: side for number, side in sides if side is not None}
                yield claimed, self._sides[pair]
