"""Plain meanings for clinical words that open terminologies lack, such as a drug's class."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, Tokens, split_tokens

_BROADER = ">"


@dataclass(frozen=True, slots=True)
class Meanings:
    """The other ways to say a term, and the broader things that it implies."""

    same: tuple[str, ...] = ()  # the plainest first
    broader: tuple[str, ...] = ()  # these follow from a term, but their absence does not from its denial

    def widened(self) -> "Meanings":
        """Return the meanings of a narrower term, for which the synonyms too are broader."""
        return Meanings(broader=self.same + self.broader)


@dataclass(frozen=True)
class Glossary:
    """The glossary's terms, indexed for matching."""

    in_any_case: dict[str, Meanings]  # by the linker's keys, so plurals and British spellings match
    as_written: dict[tuple[str, ...], Meanings]
    max_term_tokens: int

    @functools.cached_property
    def meanings(self) -> list[Meanings]:
        return list(self.in_any_case.values() or self.as_written.values())

    @functools.cached_property
    def _openings(self) -> tuple[set[str], set[str]]:
        """The first words of the terms, as keys and as written."""
        return {key.partition(" ")[0] for key in self.in_any_case}, {words[0] for words in self.as_written}

    def find(self, tokens: Tokens, keys: Keys) -> Iterator[tuple[int, int, Meanings]]:
        """Yield each term's first token, stop token and meanings, in order. The longest match wins."""
        first, count = 0, len(tokens.words)
        opening_keys, opening_words = self._openings
        while first < count:
            key, is_whole, _ = keys[tokens.words[first]].partition(" ")  # a prefix joins the next word
            may_open = not is_whole or key in opening_keys or tokens.words[first] in opening_words
            for stop in range(min(first + self.max_term_tokens, count), first, -1) if may_open else ():
                words = tokens.words[first:stop]
                meanings = self.as_written.get(tuple(words)) or self.in_any_case.get(keys.join(words))
                if meanings and tokens.stands_free(first, stop):
                    yield first, stop, meanings
                    first = stop - 1
                    break
            first += 1


def entries(text: str) -> Iterator[tuple[str, Meanings]]:
    """Yield each term of a glossary with its meanings. An error names the line, but not the file."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            left, _, right = line.partition(" = ")
            terms, phrases = left.split(", "), right.split(" | ")
            has_words = (any(map(str.isalnum, part)) for part in terms + phrases)
            if not all(has_words) or "=" in right or "\0" in line:
                raise BiomtdnnError(f"line {number}: write 'term, other term = meaning | >broader meaning'.")
            meanings = Meanings(
                tuple(phrase for phrase in phrases if not phrase.startswith(_BROADER)),
                tuple(phrase[1:] for phrase in phrases if phrase.startswith(_BROADER)),
            )
            yield from ((term, meanings) for term in terms)


@functools.lru_cache(maxsize=4)
def parse_glossary(text: str, rules: TextRules | None = None) -> Glossary:
    rules = rules or TextRules.built_in()
    in_any_case, as_written, keys, longest = {}, {}, Keys(rules.equivalents), 0
    for term, meanings in entries(text):
        words = split_tokens(term)
        longest = max(longest, len(words))
        if term.islower():
            in_any_case[keys.join(words)] = meanings
        else:
            as_written[tuple(words)] = meanings
    if not longest:
        raise BiomtdnnError("it has no entries.")
    return Glossary(in_any_case, as_written, longest)
