"""Finds the ambiguous words of a text whose medical sense the words around them do not support."""

from collections.abc import Iterable, Iterator
from functools import cache

from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.senses import ITSELF, NAME, PLAIN, TERM
from biomtdnn.text.tokens import Tokens

_REACH = 20  # tokens on either side


def unsupported_words(tokens: Tokens, terms: Iterable[tuple[int, int]], rules: TextRules) -> Iterator[int]:
    """Yield each such word's token number. `terms` are the first and stop tokens of the medical terms."""
    senses = rules.senses
    if senses.keys().isdisjoint(tokens.words) and senses.keys().isdisjoint(tokens.folded):
        return
    ambiguous = {
        position: cues
        for position, (word, folded) in enumerate(zip(tokens.words, tokens.folded, strict=True))
        if (cues := senses.get(word) or senses.get(folded))
    }
    in_terms = {position for first, stop in terms for position in range(first, stop)}

    @cache
    def marked(position: int) -> str:
        word = tokens.folded[position]
        if position in in_terms:
            return TERM + word
        is_common = word in rules.general_words or word in rules.function_words
        return (NAME if tokens.words[position].istitle() and not is_common else PLAIN) + word

    # Line breaks are passed over, so that wrapping a note changes nothing.
    words = [position for position, word in enumerate(tokens.words) if word != "\n"]
    for place, position in enumerate(words):
        if position in ambiguous:
            before, after = words[max(place - _REACH, 0) : place], words[place + 1 : place + 1 + _REACH]
            surroundings = " ".join(["", *map(marked, before), ITSELF, *map(marked, after)])
            if not ambiguous[position].allow(surroundings):
                yield position
