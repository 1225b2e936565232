"""Cuts text into words in each of the ways that biomtdnn needs, and gives the keys by which terms match.

The first three patterns feed saved models, so a change to one changes their answers. The term index stores
keys: raise INDEX_VERSION with any change to TERM_TOKEN or to `Keys`.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f])"
# For linking: the tokens of terms and of the texts that are searched for them.
TERM_TOKEN = re.compile(
    rf"""(?![ ]) (?:
      [A-Za-z]++ (?=[ ,])                                       # most words; what follows is slower
    | \[[ ]?\*[ ]?\*[^\[\]]{{0,200}}\] | [\[<][A-Z_]{{6,30}}[\]>] | _{{3,}}       # a de-identification mark
    | n['\u2019]t\b | [A-Za-z]{{1,6}}? (?=n['\u2019]t\b)                        # "does", "n't"
    | [^\W\d_]+ (?:[\u0300-\u036f]{_LETTERS}*)? (?:['\u2019][sS]\b)?              # a word, perhaps possessive
    | \d+ (?:\.\d+)?
    | \n (?=[ \t\r]{{0,80}}(?:\n|[-*#\u2022]|\d+[.)]\s|[A-Z]))  # a new line, unless it only wraps a sentence
    | (?<!\w) [-\u2010-\u2013] | [-\u2010-\u2013] (?![\w\r\n(])  # a dash, not a hyphen
    | (?<!\b[A-Za-z]) \. | \. (?![A-Za-z]\b|[ ]?[a-z])           # a stop, but not in "E. coli" or "b.i.d"
    | [^\w\s.'\u2019\u00ad\u2010-\u2013-]
    )""",
    re.VERBOSE,
)
# For word vectors, as in GloVe: "13.9" is one word, "doesn't" is "does" and "n't", punctuation stands alone.
VECTOR_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|'s\b|\w+|\S", re.IGNORECASE)
# For the published branch: the words of a mention, which are the rows of its interaction matrix.
MENTION_WORD = re.compile(r"\w+")
# For `verify`: the numbers and runs of letters by which a note is searched.
SEARCH_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
# What a reader takes for one word, such as "120/80": `explain` leaves it out, and a head marks it, whole.
WHOLE_WORD = re.compile(r"\w+(?:[.,/'\u2019]\w+)*")
CONTRACTED_VERBS = "do|does|did|has|have|had|is|are|was|were|ca|wo|ai|could|would|should"
# For triggers: group 1 is a word or mark without its clitic. "doesnt" and "doesn't" are "does" and "not".
CUE_WORD = re.compile(
    rf"""(?![ ])(
      [a-z]++(?<!nt)(?<!cannot)(?![\w'\u2019])  # most words; what follows is slower
    | (?:{CONTRACTED_VERBS})(?=n['\u2019]?t\b) | can(?=not\b)
    | n['\u2019]t\b | (?<=[a-z])nt\b | \d+(?:\.\d+)+ | \u00f8 | [^\W_]+ | [-+]ve\b | \+/-
    | (?<!\w)[-\u2013] | [-\u2013](?![\w\r\n]) | [^\w\s.'"*\u2018-\u201d\u00ad\u2010-\u2013-]
    )(?:['\u2019](?:s|ve|m|re|ll)\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SAME_CUE = dict.fromkeys(["n't", "n\u2019t", "nt"], "not")
_SAME_CUE |= {"\u2013": "-", "\u2014": "-", "&": "and", "[": "(", "]": ")"}

split_tokens = TERM_TOKEN.findall


def word_extents(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in WHOLE_WORD.finditer(text)]


def find_words(text: str) -> Iterator[re.Match[str]]:
    return VECTOR_WORD.finditer(text.replace("\u2019", "'"))


def split_words(text: str) -> list[str]:
    return VECTOR_WORD.findall(text.replace("\u2019", "'"))


def spell_cues(found: list[re.Match[str]]) -> list[str]:
    """Return matches of CUE_WORD as the rules spell them."""
    words = list(map(str.lower, map(itemgetter(1), found)))
    if not _SAME_CUE.keys().isdisjoint(words):
        for place, (word, match) in enumerate(zip(words, found, strict=True)):
            if word != "nt" or match.string[match.start() - 1 : match.start()].isalpha():  # "NT" is no "n't"
                words[place] = _SAME_CUE.get(word, word)
    return words


def cue_words(text: str) -> tuple[str, ...]:
    return tuple(spell_cues(list(CUE_WORD.finditer(text))))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Joined to the next word, so that "pre-eclampsia", "pre eclampsia" and "preeclampsia" are one term.
_PREFIXES = word_set(
    "anti auto bi broncho cardio co de extra gastro hemi hyper hypo inter intra macro micro mid multi "
    "neuro non para peri poly post pre pseudo re retro semi sub supra thrombo trans tri"
)
_SPELLINGS = [  # mostly British to American
    (re.compile(pattern), american)
    for pattern, american in [
        (r"ae(?=..)|oe(?=..|a$)", "e"),
        (r"(?<=...)our(?=$|al$|ed$|ing$)", "or"),
        (r"(?<=...)is(?=e$|ed$|er$|ing$|ation)", "iz"),
        (r"(?<=..[tb])re$", "er"),
        (r"(?<=...)ical$", "ic"),
        (r"(?<=.....(?:in|ol))e$", ""),  # cyclosporin(e)
        ("sulph", "sulf"),
        ("leuco", "leuko"),
    ]
]
_ANY_SPELLING = re.compile("|".join(pattern.pattern for pattern, _ in _SPELLINGS))


def fold(token: str) -> str:
    """Return the token in lower case, without accents or a possessive ending."""
    if not token.isascii():
        letters = unicodedata.normalize("NFKD", token.replace("\u2019", "'"))
        token = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return token.casefold().removesuffix("'s")


def singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    keeps_e = word.endswith(("aches", "auses", "buses"))
    if word.endswith(("sses", "xes", "shes", "uses", "ches")) and not keeps_e:
        return word[:-2]
    if word.endswith(("oses", "yses", "eses", "stases", "iases")) and len(word) > 6:
        return word[:-2] + "is"
    return word[:-1] if word.endswith(("s", "ae")) else word


def plain_form(word: str) -> str:
    """Return a folded word in the singular and in American spelling."""
    word = singular(word)
    if not _ANY_SPELLING.search(word):
        return word
    for pattern, american in _SPELLINGS:
        word = pattern.sub(american, word)
    return word


class Keys(dict[str, str]):
    """Gives each token its share of a term's key, and remembers them for one job.

    A global cache would keep the words of patients' notes. `equivalents` are those of `TextRules`.
    """

    def __init__(self, equivalents: Mapping[str, str]) -> None:
        self._equivalents = equivalents

    def __missing__(self, token: str) -> str:
        key = self[token] = self._key_of(token)
        return key

    def _key_of(self, token: str) -> str:
        """End all but a prefix in a space, so that a key can only match up to the end of a word."""
        if len(token) > 2 and token[-1] == "s" and token[:-1].isupper():  # "UTIs"
            token = token[:-1]
        word = fold(token)
        if word in _PREFIXES and (len(word) > 2 or not token.isupper()):
            return word
        word = plain_form(word)
        return self._equivalents.get(word, word) + " "

    def join(self, tokens: Iterable[str]) -> str:
        return "".join(map(self.__getitem__, tokens))


class Tokens:
    """A text's words, numbers and punctuation. Spaces and hyphens only part them."""

    __slots__ = ("ends", "folded", "starts", "text", "words")

    def __init__(self, text: str) -> None:
        found = list(TERM_TOKEN.finditer(text))
        self.text = text
        self.words: list[str] = list(map(itemgetter(0), found))
        self.folded = list(map(str.lower, self.words))
        if not text.isascii() or "'" in text:
            self.folded = [word if word.isalpha() and word.isascii() else fold(word) for word in self.folded]
        self.starts = list(map(re.Match.start, found))
        self.ends = list(map(re.Match.end, found))

    def within(self, start: int, end: int) -> tuple[int, int]:
        """Return the first and stop tokens of a span of characters."""
        return bisect_left(self.starts, start), bisect_left(self.starts, end)

    def stands_free(self, first: int, stop: int) -> bool:
        """False for a run of tokens that is only part of a word, as "CD" is of "CD4".

        A hyphen can bind as firmly: "4-aminophenol" is one name, and "drug-induced labour" does not
        contain "induced labour".
        """
        start, end = self.starts[first], self.ends[stop - 1]
        if self.text[start - 1 : start] == " " and self.text[end : end + 1] in " ,.":
            return True
        if start and self.text[start - 1].isalnum():
            return False
        if first and self.text[self.ends[first - 1] : start] == "-":
            previous, word = self.words[first - 1], self.words[first]
            locant = len(previous) == 1 and previous.isalnum() and word.islower()
            if locant or (word.endswith("ed") and stop - first > 1):
                return False
        return not (self.text[end : end + 1].isalnum() and self.text[end - 1].isalnum())
