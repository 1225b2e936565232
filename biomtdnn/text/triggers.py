"""Looks up the phrases of lists/triggers.txt."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from biomtdnn.text.tokens import fold, read_list, split_tokens


class Trigger(NamedTuple):
    mark: str
    way: str


def _read_triggers() -> dict[tuple[str, ...], Trigger]:
    triggers = {}
    for line in read_list("triggers.txt"):
        if line.startswith("["):
            trigger = Trigger(*line.strip("[]").split())
        else:
            for phrase in line.split(", "):
                words = tuple(map(fold, split_tokens(phrase)))
                triggers[words] = trigger
                if words[0] == "not":
                    triggers[("n't", *words[1:])] = trigger
    return triggers


TRIGGERS = _read_triggers()
_BEGINNINGS = {words[:length] for words in TRIGGERS for length in range(1, len(words) + 1)}


def trigger_at(words: Sequence[str], first: int, taken: Container[int]) -> tuple[Trigger, int] | None:
    """The longest trigger at `first` that runs into no position in `taken`, and its length."""
    found = None
    phrase: tuple[str, ...] = ()
    for position in range(first, len(words)):
        phrase += (words[position],)
        if phrase not in _BEGINNINGS or position in taken:
            break
        if phrase in TRIGGERS:
            found = TRIGGERS[phrase], len(phrase)
    return found
