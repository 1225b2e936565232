"""Gives each of a text's directions, such as a dose, to the drug that it belongs to."""

import re
from dataclasses import dataclass, field

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.drugs.names import NamedDrug, find_drugs
from biomtdnn.text.values.directions import DrugDirection, find_directions
from biomtdnn.text.values.numbers import NUMBER, read_number
from biomtdnn.text.values.quantities import Quantity
from biomtdnn.text.values.regimens import read_steps
from biomtdnn.text.values.steps import Step

_LEADS_TO_DRUG = re.compile(
    r"(?: ?\b(?:of|the|your|an?|doses?|course|tablets?|taper|burst|supply)\b)*[ -]?", re.I
)
_NEW_ITEM = re.compile(r"[,;.:]|\b(?:and|or|then|plus|with|to|on|take|give\w*|start\w*|add\w*|use)\b", re.I)
_ASIDE = re.compile(
    r"\b(?:instead of|rather than|in place of|on top of|alongside|along with|with|than)(?: the| your)? $",
    re.I,
)
_OTHER_MATTER = re.compile(
    r"\b(?:ice|icing|heat|check\w*|monitor\w*|follow[ -]?up|return|review|recheck|see you|come back|rest|wear"
    r"|exercis\w+|walk\w*|drink\w*|therapy|avoid\w*|labs?|elevat\w+|brace|splint|salt|diet|smok\w+)\b",
    re.I,
)
_IDLE = re.compile(r"\[\w+\]|\b(?:Patient|Doctor|u[hm]|you know|okay|i want you to|you can)\b", re.I)
_BARE_DOSE = re.compile(rf" ?,? (?:to |at )?({NUMBER}) ?,? ", re.I)
_NEAR, _FAR = 3, 12  # words between a direction and its drug, or the direction before it


@dataclass(eq=False)
class Prescription:
    """One mention of a drug, with the directions that go with it."""

    drug: NamedDrug
    directions: list[DrugDirection] = field(default_factory=list)
    certain: list[DrugDirection] = field(default_factory=list)  # those too near it to be another drug's
    steps: list[Step] = field(default_factory=list)


def read_prescriptions(read: AnalysedText, analyser: TextAnalyser) -> list[Prescription]:
    """Return one for each mention of a drug. A direction far from every drug is in none of them."""
    text = read.document.text
    found = [Prescription(drug) for drug in find_drugs(read, analyser)]
    directions = find_directions(text) if found else []
    directions = [one for one in directions if not any(p.drug.start <= one.start < p.drug.end for p in found)]
    directions += (dose for one in found if (dose := _bare_dose(text, one.drug, directions)))
    directions.sort(key=lambda one: one.start)
    for number, one in enumerate(found):
        floor = found[number - 1].drug.end if number else 0
        one.directions = _leading(text, [own for own in directions if floor <= own.start], one.drug, floor)
        one.certain = list(one.directions)
    for direction in (one for one in directions if not any(one in p.directions for p in found)):
        earlier = [one for one in found if one.drug.end <= direction.start]
        is_aside = len(earlier) > 1 and _is_aside(text, earlier[-1], direction)
        if earlier:
            _attach(text, earlier[-1 - is_aside], direction)
    for one in found:
        one.directions.sort(key=lambda direction: direction.start)
        one.steps = read_steps(text, one.directions)
    return found


def _bare_dose(text: str, drug: NamedDrug, directions: list[DrugDirection]) -> DrugDirection | None:
    """Read a dose with no unit between a drug and its schedule: "lisinopril twenty once a day"."""
    if found := _BARE_DOSE.match(text, drug.end):
        dose, starts = read_number(found[1]), {one.start for one in directions if one.kind == "frequency"}
        if dose >= 5 and found.end() in starts and found.start(1) not in starts:  # less may be tablets
            return DrugDirection(
                *found.span(1), "dose", Quantity(*found.span(1), dose, dose, number=f"{dose:.2f}")
            )
    return None


def _leading(text: str, directions: list[DrugDirection], drug: NamedDrug, floor: int) -> list[DrugDirection]:
    """Return the directions that come before their drug, as in "a 7-day course of oral amoxicillin"."""
    run, start = list[DrugDirection](), drug.start
    for one in reversed([one for one in directions if one.end <= drug.start]):
        if one.end <= start and not _LEADS_TO_DRUG.fullmatch(text, one.end, start):
            break
        run.insert(0, one)
        start = min(start, one.start)
    earlier = max((one.end for one in directions if one.end <= start), default=floor)
    if not run or not floor or _NEW_ITEM.search(text, earlier, start):
        return run
    return run[-1:] if " of " in text[run[-1].end : drug.start] else []  # a list with no commas


def _is_aside(text: str, found: Prescription, direction: DrugDirection) -> bool:
    """In "naproxen instead of ibuprofen, 500 mg", the dose is the first drug's."""
    is_apart = "," in text[found.drug.end : direction.start] and not found.directions
    return is_apart and bool(_ASIDE.search(text[max(found.drug.start - 25, 0) : found.drug.start]))


def _attach(text: str, found: Prescription, direction: DrugDirection) -> None:
    last = max([found.drug.end, *(one.end for one in found.directions)])
    gap = _IDLE.sub("", text[last : direction.start])
    words = len(re.findall(r"[\w']+", gap))
    if words <= _FAR and not _OTHER_MATTER.search(gap):
        is_certain = words <= _NEAR and len(found.certain) == len(found.directions)
        found.directions.append(direction)
        found.certain += [direction] * is_certain
