"""Finds the places in real sentences where the effect of swapping a term is certain.

The wording alone decides, and not the linker's marks, so that no label comes from what a method reads.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.text.document import Document
from biomtdnn.text.tokens import word_set

_MAX_WORDS = 16
_AFFIRMS = (
    "has|had|have|history of|reports|endorses|shows|showed|reveals|revealed|developed|complains of|"
    "complaining of|experiencing|(?:presents|presented|diagnosed|admitted) with|"
    "(?:significant|notable|positive|remarkable|treated) for|includes|there (?:is|was)|died (?:of|from)"
)
_DENIES = "denie[sd]|no|negative for|without|(?:not|never) (?:have|had)"
# The term is the cue's object, or an item of a list that is. Nothing after it narrows it.
_ITEMS = r"(?:(?:[\w'-]+ ){0,2}[\w'-]+(?:,| and| or|, and|, or) )*"
_AFFIRMED = re.compile(rf"\b(?:{_AFFIRMS}) {_ITEMS}$", re.IGNORECASE)
_DENIED = re.compile(rf"\b(?:{_DENIES}) (?:any )?(?:(?:history|evidence) of )?{_ITEMS}$", re.IGNORECASE)
_ANY_CUE = re.compile(rf"\b(?:{_AFFIRMS}|{_DENIES}) ", re.IGNORECASE)
_ENDS_TERM = re.compile(r"\.?$|, | (?:and|or) ")
_DENIALS = word_set("no not never none nor neither without denies denied deny negative free")
# A condition, a doubt, a quantifier or a comparison voids the inference to a broader or narrower term.
_VOIDING = word_set(
    "if unless whether should may might could would will can possible possibly likely unlikely suspect "
    "suspected concern risk rule ruled only all every each most other otherwise except but however than "
    "because when t"  # "t" is what is left of "doesn't"
)


class Site(NamedTuple):
    """A term that a sentence plainly affirms or plainly denies, with the sentence's other terms."""

    sentence: str
    term: Mention
    is_denied: bool
    others: tuple[Mention, ...]

    def with_term(self, name: str) -> str:
        return self.sentence[: self.term.start] + name + self.sentence[self.term.end :]


def find_sites(notes: Iterable[str], linker: Linker) -> list[Site]:
    found = dict.fromkeys(sentence for note in notes for sentence in _plain_sentences(note))
    linked = zip(found, linker.link(list(found)), strict=True)
    return [site for sentence, mentions in linked for site in _sites_in(sentence, mentions)]


def _plain_sentences(note: str) -> Iterator[str]:
    document = Document.parse(note)
    for part in document.sentences:
        sentence = " ".join(document.unwrapped[part.body : part.end].split())
        words = _words(sentence)
        is_plain = len(words) <= _MAX_WORDS and _VOIDING.isdisjoint(words) and "?" not in sentence
        if is_plain and _ANY_CUE.search(sentence):
            yield sentence


def _sites_in(sentence: str, mentions: Sequence[Mention]) -> Iterator[Site]:
    denials = sum(word in _DENIALS for word in _words(sentence))
    # A second denial might undo the first, and "or" leaves an affirmed term in doubt.
    if denials > 1 or ("and" if denials else "or") in _words(sentence):
        return
    before = _DENIED if denials else _AFFIRMED
    for term in mentions:
        if before.search(sentence[: term.start]) and _ENDS_TERM.match(sentence, term.end):
            yield Site(sentence, term, bool(denials), tuple(one for one in mentions if one is not term))


def _words(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.lower())
