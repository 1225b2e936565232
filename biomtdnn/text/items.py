"""Cuts a text into the items that context rules read: mentions, triggers, other words and sentence ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from biomtdnn.text.tokens import Tokens, word_set
from biomtdnn.text.triggers import Direction, Trigger, TriggerTable

_SHORT_LINE = 45  # characters; a shorter line was ended on purpose, not wrapped
_ABBREVIATIONS = word_set("dr mr mrs ms vs pt approx e g st hx neg")
SEPARATORS = word_set(", / & and or")


@dataclass(slots=True)
class Item:
    """A mention, a trigger or any other token."""

    word: str = ""
    trigger: Trigger | None = None
    mention: bool = False
    first: int = -1  # a mention's first token
    marks: set[str] = field(default_factory=set)


def items_of(tokens: Tokens, stops: dict[int, int], triggers: TriggerTable) -> list[Item]:
    words = tokens.folded
    items: list[Item] = []
    position = 0
    while position < len(words):
        word, length = words[position], 1
        if items and _line_ends_before(tokens, position, items[-1]):
            items.append(Item("\n"))
        if position in stops:
            length = stops[position] - position
            items.append(
                Item(
                    mention=True,
                    first=position,
                    marks={"negated"} if items and items[-1].word == "non" else set(),
                )
            )
        elif word == "?" and position + 1 < len(words) and _queries_next(tokens, position):
            items.append(Item(trigger=Trigger("uncertain", Direction.FORWARD)))
        elif (found := triggers.longest_at(words, position, stops)) and not _is_month(words, position):
            length = found[1]
            items.append(Item(word, found[0]))
        elif word in (";", "!", "?") or (word == "\n" and words[position - 1] == "\n"):
            items.append(Item("."))
        elif word != "\n" and not (word == "." and words[position - 1] in _ABBREVIATIONS):
            items.append(Item(word))
        position += length
    return items


def _is_month(words: Sequence[str], position: int) -> bool:
    return words[position] == "may" and position + 1 < len(words) and words[position + 1].isdigit()


def _queries_next(tokens: Tokens, position: int) -> bool:
    """As in "?pneumonia": the question mark does not follow a word."""
    return (
        position == 0
        or tokens.ends[position - 1] < tokens.starts[position]
        or not tokens.words[position - 1].isalnum()
    )


def _line_ends_before(tokens: Tokens, position: int, previous: Item) -> bool:
    """Whether a line break here parts two claims, as in a list, and does not just wrap one."""
    text, word = tokens.text, tokens.folded[position]
    if word != "\n":
        end = tokens.ends[position - 1]
        if "\n" not in text[end : tokens.starts[position]] or word in SEPARATORS:
            return False
        if end > _SHORT_LINE and "\n" not in text[end - _SHORT_LINE : end]:
            return False
    leads_on = previous.trigger is not None and previous.trigger.direction in (
        Direction.FORWARD,
        Direction.BRIEFLY,
    )
    return not (leads_on or previous.word in SEPARATORS or previous.word in ("of", "for", "any"))
