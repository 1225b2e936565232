"""Parses and looks up triggers: the phrases, such as "no" or "mother", that change what a text asserts."""

from collections.abc import Container, Sequence
from enum import StrEnum
from typing import NamedTuple

from biomtdnn.text.list_files import ListFile
from biomtdnn.text.tokens import fold, split_tokens

ASSERTIONS = ("negated", "uncertain", "relative", "claim", "subject", "nothing")


class Direction(StrEnum):
    """Which of the words around a trigger it applies to. The values are those written in `triggers.txt`."""

    FORWARD = "forward"  # the list that follows: "denies fever or chills"
    BRIEFLY = "briefly"  # only the phrase that follows: "not on warfarin"
    BACK = "back"  # the list before it: "fever resolved"
    EITHER = "either"  # forward if a noun phrase follows, else back: "ruled out"
    BOTH = "both"  # the phrases on both sides: "pneumonia vs atelectasis"
    KIN = "kin"  # a relative, who may have the finding or only report it
    STOP = "stop"  # none, and it ends the reach of earlier triggers: "but"
    NONE = "none"  # none; it only looks like a trigger: "no change"


class Trigger(NamedTuple):
    assertion: str  # one of ASSERTIONS
    direction: Direction


class TriggerTable:
    """The triggers of one list, by their folded tokens."""

    def __init__(self, file: ListFile) -> None:
        self._triggers: dict[tuple[str, ...], Trigger] = {}
        trigger = None
        for number, line in file.lines():
            if line.startswith("["):
                assertion, _, direction = line.strip("[] ").partition(" ")
                known = assertion in ASSERTIONS and direction in list(Direction)
                trigger = Trigger(assertion, Direction(direction)) if known else None
            if trigger is None:
                raise file.fault(number, "expected a heading such as [negated forward]")
            for phrase in () if line.startswith("[") else line.split(", "):
                if words := tuple(map(fold, split_tokens(phrase))):
                    self._triggers[words] = trigger
                    if words[0] == "not":
                        self._triggers[("n't", *words[1:])] = trigger
        self._beginnings = {words[:length] for words in self._triggers for length in range(1, len(words) + 1)}

    def __contains__(self, words: tuple[str, ...]) -> bool:
        return words in self._triggers

    def longest_at(
        self, words: Sequence[str], first: int, taken: Container[int]
    ) -> tuple[Trigger, int] | None:
        """Return the longest trigger at `first` that runs into no position in `taken`, and its length."""
        found = None
        phrase: tuple[str, ...] = ()
        for position in range(first, len(words)):
            phrase += (words[position],)
            if phrase not in self._beginnings or position in taken:
                break
            if phrase in self._triggers:
                found = self._triggers[phrase], len(phrase)
        return found
