"""Finds the turns of a transcript, and joins each question to its reply."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from biomtdnn.text.layout.patterns import patterns_of
from biomtdnn.text.layout.speaker_names import named_labels, numbered_labels
from biomtdnn.text.parts import Answer, Extent, Sentence
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.word_classes import WordClasses
from biomtdnn.text.tokens import cue_words

_ADDRESSES = re.compile(r"[^\n\r]{0,400}?(?:\?|\b(?:you|your|any)\b)", re.IGNORECASE)
_LABEL_END = re.compile(r"[:\]>](?!\d\d)")
_NO_AFTER_ALL = re.compile(
    r"\W{0,3}(?:now\W{1,3})?(?:(?:no|nope|never|not really)\s?(?:[,.]|$)"
    r"|(?:i )?(?:do|did|have|am) ?n[o'\u2019]?t\s?(?:[,.]|$)"
    r"|my (?:mo[mt]|mum|dad|father|sister|brother|grand|aunt|uncle|wife|husband|son|daughter))",
    re.IGNORECASE,
)
_YES_AFTER_ALL = re.compile(
    r"\W{0,3}(?:(?:well|actually|wait|sorry|i mean)\W{1,3}){0,3}(?:yes|yeah|wait)\b", re.IGNORECASE
)
_LONGEST_LABEL = 48  # characters, with its time
_LONGEST_REPLY = 60  # characters; a longer reply is a sentence of its own


class Turn(NamedTuple):
    """The label that starts a speaker's turn in a transcript, such as "Doctor:"."""

    start: int
    end: int  # of the speaker's label
    speaker: str
    role: str | None


def find_turns(text: str, rules: TextRules) -> list[Turn]:
    """Return a transcript's turns in order, whether its speakers have roles, numbers or names."""
    if ":" not in text and "]" not in text and ">" not in text:
        return []
    words, others = rules.words, [*numbered_labels(text), *named_labels(text, rules)]
    turns = _turns_with_roles(text, words, is_transcript=bool(others))
    for found in others:
        role = "clinician" if cue_words(found["label"])[0] in words.clinicians else None
        turns.append(Turn(*found.span(), found["label"], role))
    apart: list[Turn] = []
    for turn in sorted(turns, key=attrgetter("start")):
        if not apart or turn.start >= apart[-1].end:
            apart.append(turn)
    return apart


def _turns_with_roles(text: str, words: WordClasses, is_transcript: bool) -> list[Turn]:
    """Return no turns unless a clinician addresses someone, since "Mother:" is a label in notes too."""
    turns = []
    for found in _labels(text, words):
        before = text[max(found.start() - 9, 0) : found.start()]
        if found["open"] or before.rstrip(" \t")[-1:] in "\r\n.?!" or before.endswith("  "):
            name = found["name"].lower().replace("_", " ")
            other_role = "patient" if name in words.patients else "companion"
            role = "clinician" if name in words.clinicians else other_role
            turns.append(Turn(*found.span(), found["label"], role))
    replied = [(turn, reply) for turn, reply in pairwise(turns) if reply.speaker != turn.speaker]
    asks = is_transcript or any(
        one.role == "clinician" and _ADDRESSES.match(text, one.end, reply.start) for one, reply in replied
    )
    return turns if asks or any(text[turn.start] == "[" and len(turn.speaker) > 1 for turn in turns) else []


def _labels(text: str, words: WordClasses) -> Iterator[re.Match[str]]:
    """Yield each speaker's label. Only the words just before a colon or a bracket are searched."""
    speaker, free = patterns_of(words).speaker, 0
    for close in _LABEL_END.finditer(text):
        if close.start() >= free:
            first = max(free, close.start() - _LONGEST_LABEL)
            if found := speaker.search(text, first, close.end() + _LONGEST_LABEL // 6):
                yield found
            free = found.end() if found else free


def answer_questions(flat: str, sentences: list[Sentence], words: WordClasses) -> list[Sentence]:
    """Give each question its answer. A short reply becomes part of the question's sentence."""
    if "?" not in flat and not any(sentence.speaker for sentence in sentences):
        return sentences
    patterns = patterns_of(words)
    answered: list[Sentence] = []
    for sentence, following in zip(sentences, [*sentences[1:], None], strict=False):
        if answered and sentence.start < answered[-1].end:
            continue
        ends_turn = following is not None and following.speaker != sentence.speaker
        label = None if sentence.answer else _question(flat, sentence, ends_turn, words)
        if label is None:
            answered.append(sentence)
            continue
        given_below = following.answer if following else None
        if following and given_below and flat[slice(*given_below.label)].lower() in words.answer_labels:
            answered.append(sentence._replace(end=following.end, answer=replace(given_below, label=label)))
            continue
        reply = patterns.reply.match(flat, following.start, following.end) if following else None
        if following and reply and (ends_turn or not sentence.speaker) and not following.answer:
            value = reply.lastgroup or "unknown"
            given = Extent(*reply.span(value))
            # In a note, "Pneumonia? No fever." is a query and then a finding.
            if sentence.speaker or not flat[given.end : following.end].lstrip()[:1].isalpha():
                is_short = following.end - following.start <= _LONGEST_REPLY
                end = following.end if is_short and flat[following.end - 1] != "?" else sentence.end
                if _is_mixed(value, flat[given.end : min(following.end, given.end + _LONGEST_REPLY)]):
                    value = "unknown"
                if value == "no":
                    _deny_series(answered, sentence, given)
                answered.append(sentence._replace(end=end, answer=Answer(value, label, given)))
                continue
        answered.append(sentence._replace(answer=Answer("unknown", label, Extent(label.end, sentence.end))))
    return answered


def _is_mixed(value: str, rest: str) -> bool:
    """Say whether a reply takes back its first word, as "Yeah, no" and "No, wait, yes" do."""
    return bool((_NO_AFTER_ALL if value == "yes" else _YES_AFTER_ALL).match(rest))


def _deny_series(answered: list[Sentence], last: Sentence, given: Extent) -> None:
    """Let one "no" answer a run of short questions: "Chest pain? Cough? Fever?"."""
    for place in range(len(answered) - 1, -1, -1):
        earlier, answer = answered[place], answered[place].answer
        is_open = answer is not None and answer.value == "unknown" and answer.given.end == earlier.end
        if not (answer and is_open and last.speaker and earlier.speaker == last.speaker):
            return
        if last.end - last.start > _LONGEST_REPLY // 2:
            return
        answered[place], last = earlier._replace(answer=Answer("no", answer.label, given)), earlier


def leaves_open(flat: str, answer: Answer) -> bool:
    """Say whether an answer is unknown, or a "yes" that does not say which of several things holds."""
    if answer.value != "yes":
        return answer.value == "unknown"
    asked = flat[answer.label.start : answer.label.end]
    if asked[:3].lower() == "no ":
        return False  # "No fever or chills?" "Right."
    return bool(re.search(r"\bor\b(?!\s{1,9}(?:any|some)thing)", asked))


def _question(flat: str, sentence: Sentence, ends_turn: bool, words: WordClasses) -> Extent | None:
    """Return the span of what a sentence asks, without the words that only lead up to it."""
    patterns, last = patterns_of(words), flat[sentence.end - 1]
    may_ask = sentence.speaker and sentence.role in ("clinician", None)
    if last != "?" and not (ends_turn and may_ask and last.isalnum()):
        return None
    lead_up = patterns.fillers.match(flat, sentence.body, sentence.end)
    start = lead_up.end() if lead_up else sentence.body
    asked = flat[start : sentence.end].rstrip("?").rstrip()
    if starts := [found.start() for found in patterns.question_start.finditer(asked)]:
        return Extent(start + starts[-1], start + len(asked))
    edges = [*cue_words(asked[:20])[:1], *cue_words(asked[-20:])[-1:]]
    if last != "?" or not edges or edges[0] in words.open_questions or edges[-1] in words.tags:
        return None
    if not sentence.speaker and "," in asked[:-1] and " or " not in asked:
        after_comma = start + asked.rindex(",", 0, -1) + 1  # "Fever and cough, pneumonia?"
        return Extent(after_comma, start + len(asked))
    return Extent(start, start + len(asked)) if asked else None
