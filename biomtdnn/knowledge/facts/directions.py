"""Decides, from what a document asserts about a term, whether a broader or a narrower one may replace it."""

import re
from collections.abc import Sequence
from enum import Enum
from itertools import groupby

from biomtdnn.knowledge.facts.terms import Term
from biomtdnn.text.assertion.marks import Assertion
from biomtdnn.text.document import Document
from biomtdnn.text.parts import Sentence
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Tokens, word_set

# "An influenza test" says nothing of a viral infection.
_ABOUT_IT = word_set("test tests testing antigen panel clinic education workup status")
_FILLERS = word_set("the patient pt he she there any history of")
_SEPARATORS = word_set(", / and or nor")
_NEVER_THERE = {"ruled out", "excluded", "denied", "absent"}
_BARE_LIST = re.compile(r",*T(?:,+T)*,*")


class FactDirection(Enum):
    """What follows from a claim about a term, beside the same claim about a synonym."""

    BROADER = "broader"  # "has pneumonia", and so a lung disease
    NARROWER = "narrower"  # "no lung disease", and so no pneumonia
    NEITHER = "neither"  # "return if you have chest pain" is not about other pain


def directions(
    document: Document, tokens: Tokens, terms: Sequence[Term], rules: TextRules
) -> list[FactDirection]:
    """Return the direction of each term. `tokens` are those of the unwrapped document."""
    asserted = zip(terms, document.assertions([(term.start, term.end) for term in terms]), strict=True)
    found = []
    for sentence, group in groupby(asserted, key=lambda pair: document.sentence_at(pair[0].start)):
        pairs = list(group)
        denies = any(assertion.negated for _, assertion in pairs)
        is_bare = denies and sentence is not None and _is_bare_denial(sentence, pairs, tokens, rules)
        # In "Her knee was examined. No pain", an earlier sentence may say where.
        if is_bare and sentence is not None and sentence is not document.sentences[0]:
            is_bare = document.unwrapped[sentence.start : sentence.start + 3].lower() != "no "
        for term, assertion in pairs:
            if _is_plainly_stated(term, assertion, tokens):
                found.append(FactDirection.BROADER)
            elif is_bare and assertion.negated and not (assertion.uncertain or assertion.hypothetical):
                found.append(FactDirection.NARROWER)
            else:
                found.append(FactDirection.NEITHER)
    return found


def _is_plainly_stated(term: Term, assertion: Assertion, tokens: Tokens) -> bool:
    """Say whether someone has or had the thing. A user's own linker may know better than the document."""
    if assertion.negated or assertion.uncertain or assertion.hypothetical:
        return False
    if "reference range" in term.meanings:
        return True
    # Of a drug that is stopped or not tolerated, its class would suggest that all of the class are.
    if assertion.drug_status in ("stopped", "allergy"):
        return False
    if term.mention and not term.denies_itself and (term.mention.negated or term.mention.uncertain):
        return False
    _, stop = tokens.within(term.start, term.end)
    return _ABOUT_IT.isdisjoint(tokens.folded[stop : stop + 1])


def _is_bare_denial(
    sentence: Sentence, pairs: list[tuple[Term, Assertion]], tokens: Tokens, rules: TextRules
) -> bool:
    """Say whether a sentence denies a list of terms and says no more.

    "No pain" denies every kind. "No severe pain", "no pain in the arm" and "Knee: no pain" do not.
    """
    if sentence.section or sentence.leads or sentence.body > sentence.start:
        return False
    cues = {cue for _, assertion in pairs for cue in assertion.cues}
    triggers = {(assertion.trigger or "").lower() for _, assertion in pairs}
    if min(cue.start for cue in cues) > pairs[0][0].start and not triggers <= _NEVER_THERE:
        return False  # "Pain resolved" does not say that there was a chest pain
    roles = {at: "" for cue in cues for at in range(*tokens.within(cue.start, cue.end))}
    for term, _ in pairs:
        first, stop = tokens.within(term.start, term.end)
        roles |= dict.fromkeys(range(first, stop), "") | {first: "T"}
    outline = []
    for position in range(*tokens.within(sentence.start, sentence.end)):
        word = tokens.folded[position]
        is_filler = word in _FILLERS or word in rules.words.auxiliaries or word == "."
        outline.append(roles.get(position, "," if word in _SEPARATORS else "" if is_filler else "?"))
    return bool(_BARE_LIST.fullmatch("".join(outline)))
