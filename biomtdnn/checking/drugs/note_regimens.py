"""Gathers all that a note says about how one drug is taken, wherever it says it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.drugs.names import NamedDrug
from biomtdnn.checking.drugs.prescriptions import Prescription, read_prescriptions
from biomtdnn.text.parts import Passage
from biomtdnn.text.values.corrections import corrected
from biomtdnn.text.values.directions import DrugDirection, find_directions
from biomtdnn.text.values.quantities import Quantity, find_quantities
from biomtdnn.text.values.regimens import read_steps
from biomtdnn.text.values.steps import Step

_AFTER = 4  # passages after a drug's name in which it may still be talked of
_GOES_ON = re.compile(
    r"\W*(?:\w+: (?=\D)|\[\w+\] )?(?:(?:and|so|okay|yes|just|only|you can|you'll|we'll|let's"
    r"|i want you to|i)\W+)*"
    r"(?P<verb>(?:then|after that|take|give|use|inject|apply|it's|that's|stay on|keep to|start (?:with|at|on)"
    r"|(?:in|de)crease|reduce|go (?:up|down) to|max\w*)\b)?",
    re.I,
)
_FIELD = re.compile(r"(?:sig|dose|directions?|route|frequency|duration)\b", re.I)
_SHARED = re.compile(r"\b(?:both|each|either|all)\b", re.I)
_JOINT = re.compile(r",? (?:and|or|with|plus)(?: some| the| your)? |, | ?[/+& ] ?")


class ReadPassage(NamedTuple):
    """A passage as its speaker meant it, with its drugs and every direction in it."""

    text: str
    found: list[Prescription]
    directions: list[DrugDirection]
    numbers: list[Quantity]  # those with no unit


@dataclass
class DrugRegimens:
    """What a note says of one drug."""

    passages: list[Passage] = field(default_factory=list)  # that name it
    steps: dict[Step, Passage] = field(default_factory=dict)  # in order, each with its place
    loose: list[DrugDirection] = field(default_factory=list)  # near it, and perhaps its own
    numbers: list[Quantity] = field(default_factory=list)

    def may_have(self, claimed: DrugDirection) -> bool:
        """Say whether words near the drug, which could not be given to any drug, say just this."""
        if (
            claimed.kind == "dose"
            and claimed.amount
            and any(one.low == claimed.amount.low for one in self.numbers)
        ):
            return True
        return any(one.kind == claimed.kind and one.agrees_with(claimed) for one in self.loose)


class NoteRegimens:
    """Reads a note's passages for their drugs as they are needed, and each only once."""

    def __init__(self, passages: Sequence[Passage], analyser: TextAnalyser) -> None:
        self._passages, self._analyser = passages, analyser
        self._lowered = [passage.text.lower() for passage in passages]
        self._read: dict[str, ReadPassage] = {}
        self._drugs: dict[frozenset[str], DrugRegimens] = {}

    def read(self, passage: Passage) -> ReadPassage:
        if passage.text not in self._read:
            text = corrected(passage.text)
            found, directions = (
                read_prescriptions(self._analyser.read(text), self._analyser),
                find_directions(text),
            )
            numbers = [one for one in find_quantities(text) if not one.dimension]
            taken = [one for own in found for step in own.steps for one in step.directions]
            numbers = [one for one in numbers if not any(own.start <= one.start < own.end for own in taken)]
            self._read[passage.text] = ReadPassage(text, found, directions, numbers)
        return self._read[passage.text]

    def of(self, drug: NamedDrug, other_names: Iterable[str]) -> DrugRegimens:
        """Gather a drug's regimens. Only passages with one of its names, or of the others, are read."""
        if drug.names not in self._drugs:
            regimens = self._drugs[drug.names] = DrugRegimens()
            names = drug.names.union(map(str.lower, other_names))
            for number, passage in enumerate(self._passages):
                is_named = any(name in self._lowered[number] for name in names)
                if is_named and any(one.drug.may_be(drug) for one in self.read(passage).found):
                    self._add(regimens, drug, number)
        return self._drugs[drug.names]

    def _add(self, regimens: DrugRegimens, drug: NamedDrug, number: int) -> None:
        passage = self._passages[number]
        read = self.read(passage)
        own = [one for one in read.found if one.drug.may_be(drug)]
        steps = [(step, passage) for one in own for step in one.steps]
        going_on = self._going_on(number) if read.found[-1] is own[-1] else []
        regimens.passages.append(passage)
        regimens.steps.update(steps + going_on)
        regimens.loose += _shared_directions(read, own)
        before = self._passages[max(number - 1, 0) : number] if not steps + going_on else []
        after = number + 1 + len({one for _, one in going_on})
        nearby = [*before, passage, *self._passages[after : after + _AFTER]]
        for place, near in enumerate(map(self.read, nearby), -len(before)):
            placed = [one.directions if one.drug.may_be(drug) else one.certain for one in near.found]
            regimens.loose += [one for one in near.directions if not any(one in some for some in placed)]
            regimens.numbers += near.numbers
            if place > 0 and near.found and not near.found[-1].drug.may_be(drug):
                break  # the talk has moved on to another drug

    def _going_on(self, number: int) -> list[tuple[Step, Passage]]:
        """Read the sentences that go on with a drug's directions, such as "Then take 20 mg for a week"."""
        steps: list[tuple[Step, Passage]] = []
        for before, passage in pairwise(self._passages[number : number + 1 + _AFTER]):
            read = self.read(passage)
            # The overlapping parts of a long run of speech may start in the middle of a number.
            if read.found or passage.start < before.end or not _goes_on(read):
                break
            own = read_steps(read.text, read.directions)
            own[0].follows = bool(re.search("then|after that", read.text[: read.directions[0].start], re.I))
            steps += [(step, passage) for step in own]
        return steps


def _shared_directions(read: ReadPassage, own: list[Prescription]) -> list[DrugDirection]:
    """In "ibuprofen or paracetamol as needed", a later drug's directions may be this one's too."""
    later = [one for one in read.found if one.drug.start > own[0].drug.start and one not in own]
    is_joined = later and _JOINT.fullmatch(read.text, own[0].drug.end, later[0].drug.start)
    is_unfinished = own[-1].steps and not own[-1].steps[-1].of("frequency")
    is_shared = is_joined or is_unfinished or _SHARED.search(read.text)
    return [found for one in later for found in one.directions if is_shared and found.kind != "dose"]


def _goes_on(read: ReadPassage) -> bool:
    """Say whether a passage opens with a dose or a schedule, or with a word that leads to one."""
    if not read.directions or not (opening := _GOES_ON.match(read.text)):
        return False
    first = read.directions[0]
    if opening["verb"] or _FIELD.match(read.text):
        return first.start <= opening.end() + 30
    is_volume = first.amount is not None and first.amount.dimension == "volume"  # as likely of urine
    return first.start <= opening.end() and first.kind in ("dose", "count", "frequency") and not is_volume
