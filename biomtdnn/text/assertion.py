"""Decides whether each mention is negated, uncertain or about a relative, from the triggers around it."""

from collections.abc import Sequence

from biomtdnn.text.items import SEPARATORS, Item, items_of
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.tokens import Tokens, word_set
from biomtdnn.text.triggers import Direction, Trigger

_REACH = 7  # words from a trigger, or from the last item of its list, to the mention
_REACH_BACK = 4


_PREPOSITIONS = word_set(
    "with w on in at after since during following while when before from for by as per given"
)
_VERBS = word_set(
    "is are was were has have had will can shows showed reveals revealed developed received takes"
)
_SINGULAR_VERBS = word_set("is was has")
_DEFINITE = word_set("the his her my their")
_AFFIRMING = word_set(
    "present positive persists persistent worse worsening improved improving better controlled stable"
)
_LINKS = _VERBS | word_set("well much")
_BREAKS = _VERBS | {":", "-"}
# After a comma or "and", these start a new claim instead of the list's next item.
_OPENERS = (
    _PREPOSITIONS
    | _DEFINITE
    | word_set("mild slight some alert awake oriented normal good soft regular clear")
)
_PASSIVES = word_set("diagnosed treated found noted")
_BEFORE_PASSIVES = word_set("not n't never been being")
_TIMES = word_set("today yesterday overnight earlier previously clinically here")
_INFORMANT_BEFORE = word_set("per by with to from told called")
_INFORMANT_AFTER = word_set(
    "reports reported states stated says said notes noted noticed denies denied found called brought brings "
    "describes thinks feels witnessed observed"
)
_KIN_MODIFIERS = _DEFINITE | word_set("a an both patient pt maternal paternal older younger twin first two")


def context_of(tokens: Tokens, spans: Sequence[tuple[int, int]], rules: TextRules) -> list[set[str]]:
    """For each span of tokens, in order, which of "negated", "uncertain" and "relative" hold."""
    items = items_of(tokens, {first: stop for first, stop in spans if first < stop}, rules.triggers)
    if any(item.trigger and item.trigger.direction != Direction.STOP for item in items):
        _mark_family_sections(items)
        sentence: list[Item] = []
        for item in [*items, Item(".")]:
            if item.word in (".", "\n"):
                _mark_sentence(sentence)
                sentence = []
            else:
                sentence.append(item)
    marks_at = {item.first: item.marks for item in items if item.mention}
    return [marks_at.get(first, set()) for first, _ in spans]


def _mark_family_sections(items: list[Item]) -> None:
    """Under the heading "Family history:", all is about relatives up to the next heading or blank line."""
    inside = False
    for before, item, after in zip(items, items[1:], [*items[2:], Item()], strict=False):
        if item.word == ":":
            way = (
                before.trigger.direction
                if before.trigger and before.trigger.assertion == "relative"
                else None
            )
            inside = (way == Direction.FORWARD and after.word == "\n") or (
                inside and (way == Direction.KIN or before.mention)
            )
        elif before.word == "\n" and item.word in (".", "\n"):
            inside = False
        elif item.mention and inside:
            item.marks.add("relative")


def _mark_sentence(items: list[Item]) -> None:
    for position, item in enumerate(items):
        if item.trigger is None or item.trigger.direction in (Direction.STOP, Direction.NONE):
            continue
        mark, way = item.trigger.assertion, _way(items, position, item.trigger)
        if way in (Direction.BACK, Direction.BOTH):
            _mark_back(items, position, mark)
        if way in (Direction.FORWARD, Direction.BOTH):
            (_mark_relatives if mark == "relative" else _mark_forward)(items, position, mark)
        if way == Direction.BRIEFLY:
            _mark_forward(items, position, mark, briefly=True)


def _way(items: list[Item], position: int, trigger: Trigger) -> str:
    if trigger.direction == Direction.EITHER:
        return Direction.FORWARD if _noun_phrase_follows(items, position) else Direction.BACK
    return _way_of_kin(items, position) if trigger.direction == Direction.KIN else trigger.direction


def _noun_phrase_follows(items: list[Item], position: int) -> bool:
    if position + 1 == len(items):
        return False
    word, trigger = items[position + 1].word, items[position + 1].trigger
    if trigger and trigger.direction in (
        Direction.EITHER,
        Direction.BACK,
    ):  # "stroke was considered unlikely"
        return items[position].word == "no"
    closes = word in _PREPOSITIONS or word in SEPARATORS or word in _TIMES or word in ("but", ")", "-")
    return not closes


def _way_of_kin(items: list[Item], position: int) -> str:
    """A relative may have the disease, or only bring the patient in and tell the story."""
    before = [item.word for item in items[max(position - 4, 0) : position] if item.word not in _KIN_MODIFIERS]
    previous = before[-1] if before else ""
    following = items[position + 1].word if position + 1 < len(items) else ""
    if previous == "in" or (previous == "(" and following == ")"):
        return Direction.BACK
    return (
        Direction.NONE
        if previous in _INFORMANT_BEFORE or following in _INFORMANT_AFTER
        else Direction.FORWARD
    )


def _mark_relatives(items: list[Item], position: int, mark: str) -> None:
    for index in range(position + 1, len(items)):
        item = items[index]
        if item.trigger and item.trigger.assertion == "subject":
            return
        if (
            item.trigger
            and item.trigger.assertion == mark
            and _way(items, index, item.trigger) == Direction.FORWARD
        ):
            return  # the next relative takes over, which keeps the work linear
        if item.mention:
            item.marks.add(mark)


def _mark_forward(items: list[Item], position: int, mark: str, briefly: bool = False) -> None:
    """Mark the list that follows a trigger, up to where a new claim starts."""
    distance = depth = 0
    started = aside = False  # past the list's first item; in a phrase that only qualifies an item
    for index in range(position + 1, len(items)):
        item, after_separator = items[index], items[index - 1].word in (",", "and")
        if item.trigger and item.trigger.assertion != "relative":
            if not started and _continues_claim(items, index, mark):
                continue
            if started or item.trigger.assertion in (mark, "claim", "subject"):
                return
        elif item.mention:
            if after_separator and _is_affirmed(items, index):
                return
            if not aside:
                item.marks.add(mark)
            distance, started = 0, True
        elif item.word in SEPARATORS:
            if (
                briefly
                and item.word == ","
                and all(one.word != "or" for one in items[index : index + _REACH])
            ):
                return
            distance, started, aside = 0, True, False
        elif item.word in ("(", ")"):
            depth += 1 if item.word == "(" else -1
        elif (started and item.word in _BREAKS) or (after_separator and _opens_claim(items, index)):
            return
        elif (started or (briefly and distance)) and item.word in _PREPOSITIONS:
            aside = True
        else:
            distance += 1
        if depth < 0 or distance > _REACH:
            return


def _continues_claim(items: list[Item], position: int, mark: str) -> bool:
    """Whether a phrase that usually opens a claim is here still part of the trigger's."""
    item, previous = items[position], items[position - 1].word
    if item.trigger and item.trigger.assertion == "subject":
        # "if she has a fever", "denies that she has", "no past medical history of"
        is_history = position + 1 < len(items) and items[position + 1].word == "of"
        return mark == "uncertain" or previous == "that" or is_history
    return item.word in _PASSIVES and previous in _BEFORE_PASSIVES  # "has not been diagnosed with"


def _opens_claim(items: list[Item], position: int) -> bool:
    word = items[position].word
    return word in _OPENERS or (word in ("a", "an") and items[position - 1].word == "and")


def _is_affirmed(items: list[Item], position: int) -> bool:
    """As the cough is in "no fever, cough is worse"."""
    following = [item.word for item in items[position + 1 : position + 4] if item.word not in _LINKS]
    return bool(following) and following[0] in _AFFIRMING


def _mark_back(items: list[Item], position: int, mark: str) -> None:
    """Mark the mention before a trigger, and the list that it ends: "A, B and C were ruled out"."""
    distance = 0
    single = found = in_list = False
    for index in range(position - 1, -1, -1):
        item = items[index]
        if item.mention:
            item.marks.add(mark)
            distance, found = 0, True
        elif item.trigger and (item.trigger.assertion != "subject" or mark != "relative" or found):
            return
        elif item.word in SEPARATORS:
            in_list = in_list or item.word != ","
            if single or not in_list or position - index == 1:
                return
        elif found and (item.word in _PREPOSITIONS or item.word in _VERBS or item.word in (":", "(")):
            return
        elif (found and item.word in _AFFIRMING) or (item.word == "with" and mark == "negated"):
            return  # "HIV positive and syphilis negative", "sepsis with negative cultures"
        else:
            single = single or item.word in _SINGULAR_VERBS
            distance += 1
            if distance > _REACH_BACK:
                return
