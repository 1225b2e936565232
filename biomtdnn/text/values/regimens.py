"""Joins a drug's directions into the steps of a regimen, and works out what each step comes to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from biomtdnn.text.values.directions import DrugDirection, find_directions, frequency
from biomtdnn.text.values.numbers import NUMBER, read_number
from biomtdnn.text.values.quantities import Quantity, find_quantities
from biomtdnn.text.values.steps import IN_A_DAY, Step

PER_DOSE = " per dose"
_THEN = re.compile(
    r"\b(?:then|followed by|thereafter|after (?:that|which)|(?:down|up|\w+ing|reduced?|increased?"
    r"|drop) to)\b|->|\u2192",
    re.I,
)
_FROM = re.compile(r"\bfrom $", re.I)
_DIVIDED = re.compile(r"\b(?:divided|split|div)\b|\bin \w+ doses\b", re.I)
_IN_VOLUME = re.compile(r" ?(?:/|per|in) ?", re.I)  # "250 mg/5 mL"
_BEFORE_BARE_DOSE = re.compile(r"(?:\bthen|\bto|\band|,) $", re.I)
_AFTER_BARE_DOSE = re.compile(r" (?:for|x|daily|a day|once|twice|at|in the|with|before|every|each)\b", re.I)


def read_steps(text: str, directions: Sequence[DrugDirection]) -> list[Step]:
    """Divide one drug's ordered directions wherever a dose or a schedule gives way to another."""
    steps: list[Step] = []
    end = 0
    for found in _with_bare_doses(text, directions):
        follows = bool(steps and _THEN.search(text, end, found.start))
        follows |= bool(steps and steps[-1].is_former and found.kind == "dose")
        if not steps or follows or _repeats(text, steps[-1], found):
            steps.append(Step(follows=follows))
        steps[-1].directions.append(found)
        steps[-1].is_former |= found.kind == "dose" and _is_after_from(text, found.start)
        end = max(end, found.end)
    for step in steps:
        _work_out(text, step)
    for before, step in pairwise(steps):  # a taper that is only listed
        step.follows |= all(one.of("dose") and one.of("duration") for one in (before, step))
    for is_timed, day in groupby(steps, lambda step: bool(step.of("time")) and not step.follows):
        if is_timed:
            _join_times_of_day(list(day))
    return steps


def whole_length(steps: Sequence[Step]) -> Quantity | None:
    """Return how long a taper lasts in all."""
    lengths = [found.amount for step in steps for found in step.of("duration")[:1] if found.amount]
    return _sum(lengths) if len(lengths) > 1 and any(step.follows for step in steps) else None


def implied_quantities(text: str) -> Iterator[tuple[Step, Quantity, str]]:
    """Yield what a text's regimens come to, whichever drug each is of, with the words for its basis."""
    steps = read_steps(text, find_directions(text))
    for step in reversed(steps):  # the last dose of a day is where its total is known
        yield from ((step, one.amount, "") for one in step.of("frequency") if one.amount)
        yield from ((step, amount, PER_DOSE) for amount in step.singles)
        yield from ((step, amount, " a day in all") for amount in step.totals)
    if length := whole_length(steps):
        yield steps[-1], length, " in all"


def _is_after_from(text: str, start: int) -> bool:
    return bool(_FROM.search(text[max(start - 6, 0) : start]))


def _with_bare_doses(text: str, directions: Sequence[DrugDirection]) -> list[DrugDirection]:
    """Give a dose's unit to the numbers that share it: "from 10 to 20 mg", "40 mg, then 20 for a week"."""
    found: list[DrugDirection] = []
    for one in directions:
        amount = one.amount
        if one.kind == "dose" and amount and amount.low < amount.high and _is_after_from(text, one.start):
            for number in re.finditer(NUMBER, amount.number, re.I):  # these were read as a range
                dose = replace(amount, low=(value := read_number(number[0])), high=value)
                found.append(one._replace(start=one.start + number.start(), amount=dose))
        else:
            found.append(one)
    doses = [one for one in found if one.kind == "dose" and one.amount]
    for bare in find_quantities(text[: directions[-1].end + 12]) if doses else ():
        is_free = not bare.dimension and not any(one.start <= bare.start < one.end for one in found)
        earlier = [one for one in doses if one.end <= bare.start]
        if is_free and earlier and (unit := earlier[-1].amount) and _is_bare_dose(text, bare, earlier[-1]):
            amount = replace(bare, dimension=unit.dimension, size=unit.size)
            found.append(earlier[-1]._replace(start=bare.start, end=bare.end, amount=amount))
    return sorted(found, key=lambda one: one.start)


def _is_bare_dose(text: str, bare: Quantity, earlier: DrugDirection) -> bool:
    if text[earlier.end : bare.start] == " to ":
        return _is_after_from(text, earlier.start)
    before = text[max(bare.start - 8, 0) : bare.start]
    return bool(_BEFORE_BARE_DOSE.search(before) and _AFTER_BARE_DOSE.match(text, bare.end))


def _repeats(text: str, step: Step, found: DrugDirection) -> bool:
    """Say whether the step already has such a direction, so that this one must begin another."""
    same = [one for one in step.directions if one.kind == found.kind]
    if not same or found.kind in ("route", "need", "limit", "weekday"):
        return False
    last, amount = same[-1].amount, found.amount
    if not (last and amount):
        return not same[-1].agrees_with(found)
    if found.kind == "frequency":
        return not (last.is_loose and not step.of("time")) and not same[-1].agrees_with(found)
    if re.search(r"g(?: ?/ ?| per | in )$", text[max(same[-1].start - 8, 0) : same[-1].start]):
        return False  # the last was a liquid's strength
    is_gloss = "(" in text[same[-1].end : found.start] and ")" not in text[same[-1].end : found.start]
    is_same_basis = last.dimension == amount.dimension and same[-1].per == found.per
    return found.kind != "dose" or (is_same_basis and not is_gloss)


def _work_out(text: str, step: Step) -> None:
    doses = [one for one in step.directions if one.kind == "dose"]
    counts = [one for one in step.directions if one.kind == "count"]
    words = text[step.directions[0].start : step.directions[-1].end + 20]
    periods = [one for one in doses + counts if one.per in ("day", "week")]
    for one in periods[:1] if not step.of("frequency") else ():
        step.implied.append(frequency(one.start, one.end, 1 if one.per == "day" else 1 / 7, one.per == "day"))
    times = step.times_a_day
    for dose in doses:
        per = dose.per or ("day" if _DIVIDED.search(words) and dose is doses[0] else None)
        for amount in _amounts(text, dose, doses, counts):
            step.amounts.append(amount)
            if per in IN_A_DAY:
                step.totals.append(_scaled(amount, IN_A_DAY[per]))
            if per == "day" and times and times.low >= 1:
                step.singles.append(_scaled(amount, 1 / times.high, 1 / times.low))
            elif per in (None, "dose", "week"):
                step.singles.append(amount)
                step.totals += [_scaled(amount, times.low, times.high)] if times and times.high >= 1 else []
                step.totals += [amount] if not times and step.of("frequency") else []


def _amounts(
    text: str, dose: DrugDirection, doses: list[DrugDirection], counts: list[DrugDirection]
) -> Iterator[Quantity]:
    """Yield a dose as written, and as the strength of each of several tablets or of a spoonful."""
    if amount := dose.amount:
        yield amount
        yield from (_scaled(amount, one.amount.low, one.amount.high) for one in counts if one.amount)
        volumes = [one.amount for one in doses if one.amount and one.amount.dimension == "volume"]
        for strength in (
            one for one in volumes if _IN_VOLUME.fullmatch(text, dose.end, one.start) and one.low
        ):
            shares = (
                one.low * one.size / (strength.low * strength.size) for one in volumes if one is not strength
            )
            yield from (_scaled(amount, share) for share in shares)


def _join_times_of_day(day: list[Step]) -> None:
    """Count the doses of "20 units in the morning and 10 at night", and add them up."""
    if len(day) == 1 and day[0].times_a_day:
        return
    for before, step in pairwise(day):
        if not step.amounts:  # "25 mg, one in the morning and two at night"
            step.implied += before.of("dose")
            written = [one.amount for one in before.of("dose") if one.amount]
            counts = [one.amount.low for one in step.of("count") if one.amount]
            step.amounts = step.singles = written + [
                _scaled(one, count) for one in written for count in counts
            ]
    times = len({step.of("time")[0].meanings for step in day})
    stated = [step.times_a_day for step in day if step.times_a_day]
    if times < len(day) or any(one.low != times for one in stated):
        return
    total = _sum([step.singles[-1] for step in day]) if all(step.singles for step in day) else None
    start, end = day[0].directions[0].start, day[-1].directions[-1].end
    for step in day:
        step.implied = [one for one in step.implied if one.kind != "frequency"]
        step.implied.append(frequency(start, end, times))
        step.totals = [total] if total else step.totals


def _scaled(amount: Quantity, least: float, most: float | None = None) -> Quantity:
    return replace(amount, low=amount.low * least, high=amount.high * (most or least), number="")


def _sum(amounts: list[Quantity]) -> Quantity | None:
    ends = [found for one in amounts if (found := one.converted(amounts[0]))]
    low, high = map(sum, zip(*ends, strict=True))
    return replace(amounts[0], low=low, high=high, number="") if len(ends) == len(amounts) else None
