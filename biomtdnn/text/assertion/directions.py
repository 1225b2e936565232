"""Decides, from the words next to a trigger, whether it has its usual meaning and which way it reaches."""

from biomtdnn.text.assertion.wording import PAUSES, SEPARATORS, Wording
from biomtdnn.text.layout.forms import is_reference_value
from biomtdnn.text.rules.triggers import Direction
from biomtdnn.text.tokens import word_set

_COPULAS = word_set("is are was were been")
_PATIENT = word_set("he she you patient pt")
_BEFORE_INSTRUCTIONS = word_set("to should will must please or and can may , : - ; ( advised plan")
_LOOK_AHEAD = 12  # words


def has_usual_meaning(wording: Wording, place: int, mark: str) -> bool:
    classes = wording.classes
    word, before, after = wording.words[place], wording.word(place - 1), wording.word(place + 1)
    if mark == "historical":  # "a two-day history of fever" and "3/7 hx of cough" are the present illness
        is_duration = before in classes.time_units or (before[:1].isdigit() and word.startswith("h"))
        return not is_duration and after not in classes.time_units and not after.isdigit()
    if word in ("may", "no") and after.isdigit() and wording.text[wording.starts[place]].isupper():
        return word == "no" and wording.text[wording.ends[place]] != "."  # a month, or "No. 2"
    if is_reference_value(word, wording.words[max(place - 3, 0) : place], classes) and not after.isalpha():
        return False
    if word == "\u00b0":
        return not before[:1].isdigit()
    if word == "were":  # "were fever to develop", but "were you dizzy"
        return "to" in wording.words[place + 2 : place + 5] and after != "you"
    if word == "when":  # "when wheezing occurs", but "when he arrived"
        ahead = wording.words[place + 2 : place + 6]
        return any(later[:-1] in classes.onsets for later in ahead if later[-1] == "s")
    if word == "should" and place:  # "call should fever occur", but "she should return"
        is_advice = after in classes.onsets or after in classes.empty or before in _PATIENT
        return not is_advice and not classes.onsets.isdisjoint(wording.words[place + 2 : place + 7])
    if (word == "could" and after == "not") or (word.endswith(" like") and after in ("you", "he", "she")):
        return False
    if word == "without":  # "cannot walk without pain"
        earlier = wording.words[max(place - 6, 0) : place]
        return "unable" not in earlier and not ("not" in earlier and {"can", "ca", "could"} & set(earlier))
    return word != "?" or bool(after)


def way_of_either(wording: Wording, place: int, mark: str) -> Direction:
    if not _noun_phrase_follows(wording, place):
        return Direction.BACK
    if wording.word(place + 1) == ":":
        return Direction.FORWARD
    is_adjective = mark == "uncertain" or wording.words[place] in ("absent", "resolved")
    return Direction.BRIEFLY if is_adjective else Direction.FORWARD


def _noun_phrase_follows(wording: Wording, place: int) -> bool:
    classes = wording.classes
    before, after, trigger = wording.word(place - 1), wording.word(place + 1), wording.trigger(place + 1)
    if after in PAUSES:  # "Denied: fever", but "fever denied - see above"
        return not wording.is_content(place - 1) or before in {"patient", "pt", *classes.placeholders}
    if wording.words[place] in ("no", "nil"):
        return after[:1].isalnum() and not {"subject", "contrast"} & trigger.keys() and after != "it"
    if before in _COPULAS and after not in ("that", "to"):
        is_impersonal = wording.word(place - 2) in ("there", "it", "this", "he", "she", "patient", "pt", "")
        return is_impersonal or after in ("a", "an")
    if "contrast" in trigger or {Direction.EITHER, Direction.BACK} & set(trigger.values()):
        return False  # "stroke considered unlikely"
    closes = after in classes.prepositions or after in SEPARATORS or after in classes.times
    return after[:1].isalpha() and not closes


def way_of_attached(wording: Wording, place: int) -> Direction:
    before = wording.word(place - 1)
    if wording.word(place + 1) == ":" and (not wording.is_content(place - 1) or before in ("ros", "systems")):
        return Direction.FORWARD
    may_be_subject = wording.is_content(place - 1) or before in wording.classes.auxiliaries
    follows_noun = may_be_subject and before not in ("a", "has", "had")
    return Direction.BACK if follows_noun or not wording.is_content(place + 1) else Direction.BRIEFLY


def tells_the_story(wording: Wording, place: int) -> bool:
    """Say whether the relative at `place` is an informant, as in "Wife has noticed snoring"."""
    classes = wording.classes
    for ahead in range(place + 1, place + 5):
        word = wording.word(ahead)
        if word in classes.informing:
            return not {"to", "own"} & set(wording.words[ahead + 1 : ahead + 3])  # "was found to have"
        if word not in classes.empty:
            break
    return False


def way_of_kin(wording: Wording, place: int) -> Direction:
    """A relative may have the disease, or only bring the patient in and tell the story."""
    classes, first = wording.classes, place
    while first > place - 5 and wording.word(first - 1) in classes.before_kin:
        first -= 1
    before, after = wording.word(first - 1), wording.word(place + 1)
    stands_last = after in ("", ")", ",", ";", "(", "and") or after in classes.prepositions - {"with"}
    if before == "in" or (before in ("(", "-", ":") and stands_last):
        return Direction.BACK
    has_it = before != "old" and (after in ("who", "with", "has", "had") or wording.word(place + 2) == "who")
    if before == "old" and not classes.definite.isdisjoint(wording.words[max(first - 4, 0) : first]):
        before = ""  # "her 5-year-old son", but "a 60-year-old grandmother"
    is_patient = before in ("is", "as") and wording.word(place - 1) == "a"
    comes_along = after == "with" and wording.word(place + 2) in ("him", "her", "patient", "pt")
    if comes_along and (wording.word(place + 3) in classes.times or not wording.is_content(place + 3)):
        return Direction.NONE
    if is_patient or (before in classes.before_informants and not has_it) or tells_the_story(wording, place):
        return Direction.NONE
    return Direction.CLAUSE


def reason_for_advice(wording: Wording, place: int) -> int | None:
    """Return where the reason starts in "call the clinic for any fever", or None if there is none."""
    classes, before = wording.classes, wording.word(place - 1)
    if before and before not in _BEFORE_INSTRUCTIONS and not before.endswith("ly"):
        return None
    for ahead in range(place + 1, place + _LOOK_AHEAD):
        word = wording.word(ahead)
        if word in classes.time_units or word in classes.all_verbs - {"call", "return"}:
            return None
        if word in classes.reasons:
            following = wording.word(ahead + 1)
            is_visit = not classes.appointments.isdisjoint(wording.words[ahead + 1 : ahead + 4])
            if following in ("any", "new", "worsening") or "following" in wording.words[ahead : ahead + 5]:
                return ahead + 1
            if word in ("for", "with", "against"):
                return None if is_visit else ahead + 1
    return None


def teaches_signs(wording: Wording, place: int) -> bool:
    """Say whether what is taught or discussed are signs to come, and not the patient's own."""
    for word in wording.words[place + 1 : place + _LOOK_AHEAD]:
        if word in ("his", "her", "their", "your", "patient", "current", "that", ",", ";"):
            if word != "patient" or wording.word(place + 1) not in ("patient", "the"):
                return False
        elif word in wording.classes.warnings:
            return True
    return False
