"""Splits a statement into claims that can be checked alone. Where the grammar is in doubt, it stays whole."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.rules.word_classes import any_of

_ADJECTIVE = re.compile(r"\w+(?:al|ic|ary|ar|ous|ive|ior|ly|ed)|[\d./-]+")
_MAX_ITEM_WORDS = 5
_EMPHASIS = re.compile(r"\*\*|__")
_EMPTY_IT = re.compile(r"It (?:is|was) \w+ (?:that|to|whether|if)\b")
_HEADING = re.compile(r" *[^\W\d][\w /&-]{0,40}: +")
_ANY_HEADING = re.compile(r" *[^\W\d][\w /&,()-]{0,60}?(?:(?: ?:)+| [-\u2013\u2014]) +")
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
_FULL_STOP = re.compile(r"; |(?<=[a-z]{3}[.!?]) (?=[A-Z])(?<!Mrs\. )(?<!Prof\. )")
_JOINT = re.compile(r",? (?:and|but|yet|whereas|although|though) |, ")
_SEPARATOR = re.compile(r",? (?:and|or|nor) |, ")
_OPENING = re.compile(r" *(\w+)\b[^,;]{1,80}, ")


class ClaimText(NamedTuple):
    """A claim's wording, which stands alone, and the place of its own words in the statement."""

    text: str
    start: int
    end: int


class ClaimSplitter:
    """Divides statements into claims, by the word lists of the analyser's rules."""

    def __init__(self, analyser: TextAnalyser) -> None:
        self._analyser, self._own, words = analyser, analyser.rules.claim_words, analyser.rules.words
        self._auxiliaries = self._own.finite_auxiliaries | words.modals
        self._prepositions = words.prepositions | {"of", "without", "including"}
        self._verbs = self._auxiliaries | self._own.finite_verbs
        openers = any_of(self._own.finite_verbs | self._own.list_openers)
        self._list_opener = re.compile(rf"\b(?:{openers}|\w+ed (?:with|for)) ", re.IGNORECASE)

    def without_plain_heading(self, statement: str) -> str:
        """Blank each heading, such as "Assessment:", that adds nothing and could only sway a model."""
        statement, done = _EMPHASIS.sub("  ", statement), 0
        verbs, framing = self._verbs | self._analyser.rules.words.verbs, self._own.framing_headings
        while (heading := _ANY_HEADING.match(statement, done)) and (rest := statement[heading.end() :]):
            title, done = re.findall(r"[^\W_]+", heading[0].lower()), heading.end()
            # Later in a list, a verb such as "resolved" is more often a participle.
            has_verb = verbs & set(_words(rest.partition(",")[0])) or self._auxiliaries & set(_words(rest))
            is_plain, frames = self._own.plain_headings.issuperset(title), " ".join(title) in framing
            if is_plain and (has_verb or (not frames and self._analyser.names_something(rest))):
                statement = statement[: heading.start()] + " " * len(heading[0]) + rest
        return statement

    def claims(self, statement: str, previous: str = "") -> list[ClaimText]:
        """Return the statement's clauses and the items of its lists, each with the words that it needs."""
        statement = self.without_plain_heading(statement)
        is_read_with_previous = previous and self._refers_back(statement.lstrip())
        text = f"{self.without_plain_heading(previous)} {statement}" if is_read_with_previous else statement
        whole = [ClaimText(" ".join(text.split()).replace(" :", ":") or statement, 0, len(statement))]
        if is_read_with_previous:
            return whole
        plain = _BRACKETS.sub(lambda found: "_" * len(found[0]), statement)  # nothing splits within brackets
        heading = found[0] if plain.count(":") == 1 and (found := _HEADING.match(plain)) else ""
        sentences = _cut(_FULL_STOP, plain, len(heading) or len(plain) - len(plain.lstrip()), len(plain))
        claims: list[ClaimText] = []
        for start, end in sentences:
            words = _words(plain[start:end])
            # In "No fever; cough; chest pain", the later parts are items and not sentences.
            is_item = len(sentences) > 1 and len(words) <= _MAX_ITEM_WORDS and self._verbs.isdisjoint(words)
            if is_item or (claims and self._own.referring_back & set(words[:1])):
                return whole
            found = _OPENING.match(plain, start, end)
            setting = found[0] if found and found[1].lower() in self._own.settings else ""
            for subject, first, stop in self._clauses(statement, plain, start + len(setting), end):
                parts = list(self._items(statement, plain, subject, first, stop))
                parts = parts or [ClaimText(subject + statement[first:stop], first, stop)]
                claims += [part._replace(text=setting + part.text) for part in parts]
        if len(claims) < 2:
            return whole
        opening = f"{heading.strip(' :')}: " if heading else ""
        return [claim._replace(text=opening + _as_sentence(claim.text)) for claim in claims]

    def _refers_back(self, statement: str) -> bool:
        """Say whether a sentence's subject is a pronoun for something in the sentence before."""
        words = _words(statement[:40])
        is_pronoun = words[:1] in (["it"], ["this"], ["these"], ["they"], ["both"])
        return is_pronoun and not self._verbs.isdisjoint(words[1:2]) and not _EMPTY_IT.match(statement)

    def _names_kin(self, text: str) -> bool:
        return self._analyser.rules.triggers.names_relative(re.findall(r"\w+", text.lower()))

    def _clauses(self, statement: str, plain: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        """Yield each clause's place, after the subject that it takes from an earlier one."""
        subject, first, joints = "", start, list(_JOINT.finditer(plain, start, end))
        for joint, following in zip(joints, [*joints[1:], None], strict=False):
            left = _words(subject + plain[first : joint.start()])
            right = _words(plain[joint.end() : following.start() if following else end])
            lead = next((word for word in right if word not in self._own.before_verbs), "")
            is_open = self._own.conditions & set(left[:1]) or {"if", "unless", "who"} & set(left)
            if is_open or self._verbs.isdisjoint(left):
                continue
            own = subject or self._subject(statement[first : joint.start()])
            rest = _words(plain[joint.end() : end])
            if not rest or rest[-1] in self._auxiliaries or rest[-1] == "not":
                continue  # "but the other was not" needs what came before
            is_coordinated = joint[0] != ", " or "and" in rest
            is_nested = {"that", "which", "he", "she"} & set(left[1:])
            if lead in self._verbs and own and is_coordinated and not is_nested:
                yield subject, first, joint.start()
                subject, first = own, joint.end()
            elif self._starts_clause(joint[0], right) and not (
                right[0] in ("he", "she") and self._names_kin(plain[start : joint.start()])
            ):
                yield subject, first, joint.start()
                subject, first = "", joint.end()
        yield subject, first, end

    def _starts_clause(self, joint: str, words: list[str]) -> bool:
        """Say whether the words after a joint have a subject and a verb of their own."""
        is_relative = {"which", "who", "that"} & set(words)
        if not words or is_relative or words[0] in self._own.referring_back | self._verbs:
            return False
        if joint in (" and ", ", "):  # these may as well join the last items of a list
            return words[0] in ("he", "she", "you", "we", "there") and not self._verbs.isdisjoint(words)
        return not self._verbs.isdisjoint(words)

    def _subject(self, clause: str) -> str:
        """Return the words before a clause's first verb, if they can be repeated as they are."""
        for word in re.finditer(r"[\w'-]+", clause):
            if word[0].lower() in self._verbs | self._own.before_verbs:
                before = clause[: word.start()]
                return "" if before.lower().startswith("there") or NEGATION.search(before) else before
        return ""

    def _items(self, statement: str, plain: str, subject: str, start: int, end: int) -> Iterator[ClaimText]:
        """Yield a claim for each item of the list that ends a clause, or nothing if it has no plain list."""
        spans = _cut(_SEPARATOR, plain, start, end)
        joints = [plain[before[1] : after[0]].strip(", ") for before, after in pairwise(spans)]
        openers = list(self._list_opener.finditer(plain, start, spans[0][1]))
        if not joints or not joints[-1] or any(joints[:-1]) or not openers:
            return
        spans[0] = (openers[-1].end(), spans[0][1])
        stem = subject + statement[start : spans[0][0]]
        items, shared = [_words(plain[slice(*span)]) for span in spans], self._own.shared
        is_denial = bool(NEGATION.search(stem))
        if (joints[-1] == "and") == is_denial and not (is_denial and len(items) > 2):
            return
        if not self._own.conditions.isdisjoint(_words(stem)) or not self._are_items(items, is_denial):
            return
        # "Liver and lung nodules" names one thing, in two places.
        if not all(self._analyser.names_something(statement[slice(*span)]) for span in spans[:-1]):
            return
        if shared & set(items[0]) and shared.union(("a", "an", "no")).isdisjoint(items[1]):
            return
        for first, stop in spans:
            yield ClaimText(stem + statement[first:stop], first, stop)

    def _are_items(self, items: list[list[str]], is_denial: bool) -> bool:
        """Say whether each is a short phrase that means alone what it means in its list."""
        for number, words in enumerate(items, 1):
            is_last = number == len(items)
            is_phrase = 0 < len(words) <= _MAX_ITEM_WORDS and self._verbs.isdisjoint(words)
            if not is_phrase or words[0] in self._prepositions:
                return False
            is_verb_form = words[0].endswith(("ed", "ing")) and words[0] not in self._own.nouns_like_verbs
            if (is_verb_form and number > 1) or (not is_last and not self._prepositions.isdisjoint(words)):
                return False
            if not self._own.not_alone.isdisjoint(words[-1:]) or {"between", "both", "not"} & set(words):
                return False
            # "Pallor and no tenderness" splits, but an earlier "no" may reach the items after it.
            if "no" in words[is_last and not is_denial :]:
                return False
            if not is_last and _ADJECTIVE.fullmatch(words[-1]):  # "cervical or axillary nodes"
                return False
            # In "fever and cough for three days", the last words may belong to every item.
            if (self._prepositions - {"of"}) & set(words):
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
