"""Texts as words, for the systems that read no word pieces."""

import re
from collections.abc import Iterator

# As in GloVe's vocabulary: "13.9" is one word, "doesn't" is "does" and "n't", and punctuation stands alone.
_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+?(?=n't\b)|n't\b|'s\b|\w+|\S", re.IGNORECASE)


def find_words(text: str) -> Iterator[re.Match[str]]:
    return _WORD.finditer(text.replace("\u2019", "'"))


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.replace("\u2019", "'"))
