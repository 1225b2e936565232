"""Chooses, among a term's true meanings, the one that is worded most like the hypothesis."""

import re
from collections.abc import Iterable

from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, split_tokens, word_set

_ENDING = re.compile(r"(?<=....)(?:ing|ed|ness|ion|ic|ia|al|y|e)$")
# Terminologies pad their names with these, and hypotheses their claims: sharing one shows nothing.
_VAGUE = word_set("patient disease disorder abnormality abnormal morphology physiology system sign symptom")


class Stems(dict[str, frozenset[str]]):
    """Maps a text to its content words' stems, for one job. A global cache would keep patients' words."""

    def __init__(self, rules: TextRules) -> None:
        self._keys, self._ignored = Keys(rules.equivalents), rules.function_words | _VAGUE

    def __missing__(self, text: str) -> frozenset[str]:
        keys = (self._keys[token].strip() for token in split_tokens(text) if token[0].isalpha())
        stems = self[text] = frozenset(_ENDING.sub("", key) for key in keys if key not in self._ignored)
        return stems

    def closest(
        self, phrases: Iterable[str], plainest: str | None, premise: str, hypothesis: str
    ) -> str | None:
        """Return the phrase that supplies most of the words that the hypothesis has and the premise lacks.

        It must supply more of them than `plainest` does, and no fewer than the other words that it adds.
        """
        said, asked = self[premise], self[hypothesis]
        best, best_fit = plainest, (len(self[plainest or ""] & asked - said), 0)
        for phrase in phrases:
            new = self[phrase] - said
            supplied, stray = len(new & asked), len(new - asked)
            if supplied >= stray and (supplied, -stray) > best_fit:
                best, best_fit = phrase, (supplied, -stray)
        return best
