"""Splits a statement into claims that can be checked alone. Where the grammar is in doubt, it stays whole."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.tokens import word_set

_BE = word_set("is are was were")
_AUXILIARIES = _BE | word_set("has have had does do did will would can cannot could should must may might")
# Forms that are finite verbs, and seldom nouns or participles, in a summary.
_ACTIVE = word_set(
    "takes took denies denied reports reported presents presented complains complained shows showed reveals "
    "revealed demonstrates demonstrated remains remained appears appeared seems feels felt lives lived works "
    "smokes smoked drinks drank uses continues includes developed underwent received noticed describes "
    "endorses experiences experienced sustained began came fell went died needs requires gets got suffers "
    "suffered attends returns returned admits sleeps eats walks checks plans wants wears radiates worsens "
    "improves persists resolved helps helped became quit keeps"
)
_VERBS = _AUXILIARIES | _ACTIVE
_ADVERBS = word_set(
    "also now still then currently previously never only occasionally recently later otherwise no longer"
)
# A claim that started with one of these would lose what it is about.
_REFERS_BACK = word_set("it its this these they that which who both neither each all none")
_CONDITIONS = word_set("if unless whether until should when")
_PREPOSITIONS = word_set(
    "of for with without in on to at from by after before since during including as than over around along"
)
# A list may follow one of these, and each item then reads as a claim with the words up to it.
_LIST_OPENER = re.compile(
    rf"\b(?:{'|'.join(sorted(_ACTIVE))}|has|have|had|no|without|include|including|taking"
    r"|(?:history|hx|signs|evidence|complain\w+) of"
    r"|(?:\w+ed|presents?|positive|negative|notable) (?:with|for)"
    r"|(?:is|was|are|remains|started) on) ",
    re.IGNORECASE,
)
# An item that starts with any other word in -ed or -ing may be a verb, and so no item.
_NOUNS_IN_ING = word_set(
    "vomiting swelling bleeding itching tingling wheezing sweating bloating bruising hearing"
)
_NOT_ALONE = word_set("left right upper lower between both either neither not inner outer front back new")
_ADJECTIVE = re.compile(r"\w+(?:al|ic|ary|ar|ous|ive|ior|ly|ed)|[\d./-]+")
_MAX_ITEM_WORDS = 5
_MOST_CLAIMS = 30  # so that a statement's cost is bounded
_EMPHASIS = re.compile(r"\*\*|__")
_EMPTY_IT = re.compile(r"It (?:is|was) \w+ (?:that|to|whether|if)\b")
# "On admission," holds for every clause that follows it.
_SETTING = re.compile(
    r" *(?:on|at|in|after|before|during|since|by|once|because|as|following|while|over)\b[^,;]{1,80}, ",
    re.IGNORECASE,
)
_OTHER_PERSON = re.compile(
    r"\b(?:mother|father|sister|brother|daughter|son|wife|husband|aunt|uncle|grand\w+|partner)\b",
    re.IGNORECASE,
)
# One of these in a list's first item may be meant for the others too: "a left renal stone and cyst".
_SHARED = word_set("left right bilateral new old acute chronic recent prior mild moderate severe worsening")
_HEADING = re.compile(r" *[^\W\d][\w /&-]{0,40}: +")
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_FULL_STOP = re.compile(r"; |(?<=[a-z]{3}[.!?]) (?=[A-Z])(?<!Mrs\. )(?<!Prof\. )")
_JOINT = re.compile(r",? (?:and|but|yet|whereas|although|though) |, ")
_SEPARATOR = re.compile(r",? (?:and|or|nor) |, ")


class ClaimText(NamedTuple):
    """`text` stands alone. Its own words, without any that it shares, are from `start` to `end`."""

    text: str
    start: int
    end: int


def refers_back(statement: str) -> bool:
    """Say whether a sentence's subject is a pronoun for something in the sentence before."""
    words = _words(statement[:40])
    is_pronoun = words[:1] in (["it"], ["this"], ["these"], ["they"], ["both"])
    return is_pronoun and not _VERBS.isdisjoint(words[1:2]) and not _EMPTY_IT.match(statement)


def split_claims(statement: str, names_something: Callable[[str], bool]) -> list[ClaimText]:
    """Return the statement's clauses and the items of its lists, each with the words that it depends on.

    `names_something` says whether some words hold a medical term, and so can be a list's item.
    """
    statement = _EMPHASIS.sub(lambda found: " " * len(found[0]), statement)
    whole = [ClaimText(" ".join(statement.split()).replace(" :", ":") or statement, 0, len(statement))]
    plain = _BRACKETS.sub(lambda found: "_" * len(found[0]), statement)  # nothing splits within brackets
    heading = found[0] if plain.count(":") == 1 and (found := _HEADING.match(plain)) else ""
    sentences = _cut(_FULL_STOP, plain, len(heading), len(plain))
    claims: list[ClaimText] = []
    for start, end in sentences:
        words = _words(plain[start:end])
        # In "No fever; cough; chest pain", the later parts are items and not sentences.
        if (claims and _REFERS_BACK & set(words[:1])) or (len(sentences) > 1 and _is_fragment(words)):
            return whole
        setting = found[0] if (found := _SETTING.match(plain, start, end)) else ""
        for subject, first, stop in _clauses(statement, plain, start + len(setting), end):
            parts = list(_items(statement, plain, subject, first, stop, names_something))
            parts = parts or [ClaimText(subject + statement[first:stop], first, stop)]
            claims += [part._replace(text=setting + part.text) for part in parts]
    if len(claims) < 2 or len(claims) > _MOST_CLAIMS:
        return whole
    opening = f"{heading.strip(' :')}: " if heading else ""
    return [claim._replace(text=opening + _as_sentence(claim.text)) for claim in claims]


def _is_fragment(words: list[str]) -> bool:
    return len(words) <= _MAX_ITEM_WORDS and _VERBS.isdisjoint(words)


def _clauses(statement: str, plain: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """Yield each clause's place, after the subject that it takes from an earlier one."""
    subject, first, joints = "", start, list(_JOINT.finditer(plain, start, end))
    for joint, following in zip(joints, [*joints[1:], None], strict=False):
        left = _words(subject + plain[first : joint.start()])
        right = _words(plain[joint.end() : following.start() if following else end])
        lead = next((word for word in right if word not in _ADVERBS), "")
        if (
            _VERBS.isdisjoint(left)
            or not _CONDITIONS.isdisjoint(left[:1])
            or {"if", "unless", "who"} & set(left)
        ):
            continue
        own = subject or _subject(statement[first : joint.start()])
        rest = _words(plain[joint.end() : end])
        if not rest or rest[-1] in _AUXILIARIES | {"not"}:  # "but the other was not" needs what came before
            continue
        is_coordinated = joint[0] != ", " or "and" in rest
        if lead in _VERBS and own and is_coordinated and not {"that", "which", "he", "she"} & set(left[1:]):
            yield subject, first, joint.start()
            subject, first = own, joint.end()
        elif _starts_clause(joint[0], right) and not (
            right[0] in ("he", "she") and _OTHER_PERSON.search(plain, start, joint.start())
        ):
            yield subject, first, joint.start()
            subject, first = "", joint.end()
    yield subject, first, end


def _starts_clause(joint: str, words: list[str]) -> bool:
    """Say whether the words after a joint have a subject and a verb of their own."""
    if not words or words[0] in _REFERS_BACK | _VERBS or {"which", "who", "that"} & set(words):
        return False
    if joint in (" and ", ", "):  # these may as well join the last items of a list
        return words[0] in ("he", "she", "you", "we", "there") and not _VERBS.isdisjoint(words)
    return not _VERBS.isdisjoint(words)


def _subject(clause: str) -> str:
    """Return the words before a clause's first verb, if they can be repeated as they are."""
    for word in re.finditer(r"[\w'-]+", clause):
        if word[0].lower() in _VERBS | _ADVERBS:
            before = clause[: word.start()]
            return "" if before.lower().startswith("there") or NEGATION.search(before) else before
    return ""


def _items(
    statement: str, plain: str, subject: str, start: int, end: int, names_something: Callable[[str], bool]
) -> Iterator[ClaimText]:
    """Yield a claim for each item of the list that ends a clause, or nothing if it has no plain list."""
    spans = _cut(_SEPARATOR, plain, start, end)
    joints = [plain[before[1] : after[0]].strip(", ") for before, after in pairwise(spans)]
    openers = list(_LIST_OPENER.finditer(plain, start, spans[0][1]))
    if not joints or not joints[-1] or any(joints[:-1]) or not openers:
        return
    spans[0] = (openers[-1].end(), spans[0][1])
    stem, items = subject + statement[start : spans[0][0]], [_words(plain[slice(*span)]) for span in spans]
    is_denial = bool(NEGATION.search(stem))
    if (joints[-1] == "and") == is_denial and not (is_denial and len(items) > 2):
        return
    if not _CONDITIONS.isdisjoint(_words(stem)) or not _are_items(items, is_denial):
        return
    # "Liver and lung nodules" names one thing, in two places.
    if not all(names_something(statement[slice(*span)]) for span in spans[:-1]):
        return
    if _SHARED & set(items[0]) and _SHARED.union(("a", "an", "no")).isdisjoint(items[1]):
        return
    for first, stop in spans:
        yield ClaimText(stem + statement[first:stop], first, stop)


def _are_items(items: list[list[str]], is_denial: bool) -> bool:
    """Say whether each is a short phrase that means alone what it means in its list."""
    for number, words in enumerate(items, 1):
        is_last = number == len(items)
        if not 0 < len(words) <= _MAX_ITEM_WORDS or not _VERBS.isdisjoint(words) or words[0] in _PREPOSITIONS:
            return False
        is_verb_form = words[0].endswith(("ed", "ing")) and words[0] not in _NOUNS_IN_ING
        if (is_verb_form and number > 1) or (not is_last and not _PREPOSITIONS.isdisjoint(words)):
            return False
        if not _NOT_ALONE.isdisjoint(words[-1:]) or {"between", "both", "not"} & set(words):
            return False
        # "Pallor and no tenderness" splits, but an earlier "no" may reach the items after it.
        if "no" in words[is_last and not is_denial :]:
            return False
        if not is_last and _ADJECTIVE.fullmatch(words[-1]):  # "cervical or axillary nodes"
            return False
        # In "fever and cough for three days", the last words may belong to every item.
        if (_PREPOSITIONS - {"of"}) & set(words):
            return False
    return not (is_denial and len(items) == 2 and len(items[0]) != len(items[1]))


def _cut(pattern: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    edges = [start, *(edge for found in pattern.finditer(text, start, end) for edge in found.span()), end]
    return [
        (first, stop) for first, stop in zip(edges[::2], edges[1::2], strict=True) if text[first:stop].strip()
    ] or [(start, end)]


def _words(text: str) -> list[str]:
    return re.findall(r"[\w'/-]+", text.lower())


def _as_sentence(text: str) -> str:
    text = " ".join(text.split()).rstrip(".,;")
    return f"{text[:1].upper()}{text[1:]}."
