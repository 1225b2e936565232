"""Decides the claims that only say that something began or ended, and on which day."""

import datetime
import re
from collections.abc import Iterator

import numpy as np

from biomtdnn.checking.findings import CONTRADICTED, SUPPORTED
from biomtdnn.checking.record.timing.history import History
from biomtdnn.checking.record.timing.opposites import OpposedStates
from biomtdnn.checking.record.timing.ruling import BORNE_OUT, Ruling
from biomtdnn.checking.record.timing.states import (
    BEGINS,
    CLAUSE_END,
    ENDS,
    GOING_ON,
    IDLE_ADVERB,
    OVER,
    State,
)
from biomtdnn.checking.record.timing.subjects import are_alike
from biomtdnn.text.parts import Extent
from biomtdnn.text.values.sides import find_sides

_VERB = re.compile(
    r"\b(?:(?P<stop>stop(?:ped)?|discontinued?|ceased?|d/c'e?d|turned off)"
    r"|(?P<hold>hold|held|withh[eo]ld|paused)"
    r"|(?P<restart>re-?start(?:ed)?|resumed?)|(?P<start>start(?:ed)?|beg[iu]n|commenced?|initiated?|added)"
    r"|(?P<remove>removed|pulled)|(?P<place>placed|inserted)"
    r"|continue\w*|cont|increas\w+|reduc\w+|decreas\w+|give\w*|for|with|after|before|of|from|to|while)\b",
    re.IGNORECASE,
)
_WHAT = r"(?:(?:his|her|the|their|your|an?) )?(?P<what>[\w -]+?)"
_EVENT = re.compile(
    rf"(?:{_WHAT} (?:was|were|has been) (?P<verb>\w+)"
    r"|(?:s?he|the patient) was (?P<own>(?:re)?started) on (?P<drug>[\w-]+))"
    r"(?P<in_stay> during (?:this|the|his|her) (?:admission|stay))?\.?",
    re.IGNORECASE,
)
_RESOLVED = re.compile(
    rf"{_WHAT}(?: ha[sd]| have)?(?: {IDLE_ADVERB}| since| now)? (?:resolved|subsided|cleared)"
    rf"(?: {IDLE_ADVERB})?\.?",
    re.IGNORECASE,
)
_ARRIVED = re.compile(
    r"[\w ]{1,20} (?:was admitted|presented)(?: to (?:the )?hospital| (?:with|for) .*)?\.?", re.I
)
_LEFT = re.compile(
    r"[\w ]{1,20} (?:was discharged|went home)\b(?! from (?!(?:the )?hospital))", re.IGNORECASE
)
_LONG_AGO = re.compile(r"\b(?:ago|in (?:19|20)\d\d|last (?:year|month|week))\b", re.IGNORECASE)
_ANOTHER_DAY = "The source gives another day for this."
_REACH = 60  # characters


def happened(history: History, among: np.ndarray) -> Iterator[Ruling]:
    """Bear out "Indapamide was discontinued" by "Stop indapamide", which a reader takes for a mere order."""
    claim = _EVENT.fullmatch(history.text)
    verb = _VERB.fullmatch(claim["verb"] or claim["own"]) if claim else None
    if not (claim and verb and verb.lastgroup):
        return
    what, text = (claim["what"] or claim["drug"]).lower(), history.document.unwrapped
    for one in (one for mentions in history.mentions.values() for one in mentions):
        place = Extent(one.place.end - len(what), one.place.end)
        is_named = text[place.start : place.end].lower() == what
        is_change = one.state in (State.BEGUN, State.ENDED) and among[one.passage]
        is_in_time = not claim["in_stay"] or _is_in_stay(history, one.passage)
        if is_named and is_change and is_in_time and _verb_at(text, place) == verb.lastgroup:
            yield Ruling(SUPPORTED, BORNE_OUT, [one.passage])


def resolved(history: History, among: np.ndarray, opposites: OpposedStates) -> Iterator[Ruling]:
    """Bear out a claim that only says that one finding went away, if it was there and last was not."""
    if not (claim := _RESOLVED.fullmatch(history.text)):
        return
    among, text = among & history.timeline.is_dated, history.document.unwrapped
    for subject, last in history.last_words(among):
        own = [one for one in history.mentions[subject] if are_alike(text[slice(*one.place)], claim["what"])]
        earlier = [one for one in own if one.state in GOING_ON]
        if subject.claimed != claim.span("what") or not earlier:
            continue
        gone, *there = (_sides(history, one.passage) for one in (last, *earlier))
        is_other_side = bool(gone) and not gone.issuperset(set[str]().union(*there))
        if last in own and last.state in (State.ENDED, State.ABSENT) and not is_other_side:
            yield Ruling(SUPPORTED, BORNE_OUT, [last.passage, earlier[0].passage])
        for is_well, sides in opposites.of(claim["what"]):
            final = history.latest([number for number in sides if among[number]])
            ranks = history.timeline.ranks
            if final is not None and not is_well and sides[final] and ranks[final] > ranks[last.passage]:
                yield Ruling(SUPPORTED, BORNE_OUT, [final, earlier[0].passage])


def on_another_day(history: History, day: datetime.date) -> Iterator[Ruling]:
    """Object to a start, a stop, an admission or a report that the record has only on other days."""
    timeline, stay = history.timeline, history.timeline.stay
    today = timeline.on(day)
    is_late = _ARRIVED.fullmatch(history.text) and stay.first_day < day <= stay.last_day
    if is_late and not any(stay.is_in_first_day(note) for note in stay.notes if note.day == day):
        yield Ruling(CONTRADICTED, _ANOTHER_DAY, [timeline.nearest_to(stay.notes[0])])
    if (
        _LEFT.match(history.text)
        and stay.first_day <= day < stay.last_day
        and not history.says("discharge", today)
    ):
        yield Ruling(CONTRADICTED, _ANOTHER_DAY, [timeline.nearest_to(stay.notes[-1])])
    for subject in (one for one in history.subjects if one.is_main):
        if (
            subject.titles.any()
            and not (subject.named & today).any()
            and timeline.is_dated[subject.titles].all()
        ):
            yield Ruling(CONTRADICTED, _ANOTHER_DAY, [int(subject.titles.argmax())], is_whole=False)
        claimed = history.claimed[subject]
        if claimed not in (State.BEGUN, State.ENDED) or (
            BEGINS.search(history.text) and ENDS.search(history.text)
        ):
            continue
        side, changes = GOING_ON if claimed is State.BEGUN else OVER, []
        own = [one for one in history.mentions[subject] if one.state is not State.OPEN]
        for before, one in zip([None, *own], own, strict=False):
            if one.state is claimed or (one.state in side and not (before and before.state in side)):
                changes.append(one.passage)
        # A passage that names it in other words, or only as a plan, may well tell of the change.
        unsure = subject.named & today & ~history.marked(subject, frozenset(State) - {State.OPEN})
        is_told = any(one.state is claimed for one in own)
        if is_told and not today[changes].any() and not unsure.any() and timeline.is_dated[changes].all():
            yield Ruling(CONTRADICTED, _ANOTHER_DAY, changes[:1])


def _is_in_stay(history: History, passage: int) -> bool:
    timeline = history.timeline
    return timeline.notes[passage] in timeline.stay.notes and not _LONG_AGO.search(
        timeline.passages[passage].text
    )


def _sides(history: History, passage: int) -> set[str]:
    return {one.name for one in find_sides(history.timeline.passages[passage].text)}


def _verb_at(text: str, place: Extent) -> str | None:
    """Name what is done to a thing: by the participle that follows it, or else by the verb before it."""
    before = CLAUSE_END.split(text[max(place.start - _REACH, 0) : place.start])[-1]
    after = _VERB.search(CLAUSE_END.split(text[place.end : place.end + _REACH])[0])
    if after and after.lastgroup and after[0].lower().endswith(("d", "un", "off")):
        return after.lastgroup
    return next((verb.lastgroup for verb in reversed(list(_VERB.finditer(before)))), None)
