"""Finds where the words of a reworded text, such as a claim, stand in the text that it was made from."""

from biomtdnn.text.tokens import word_extents


def word_places(text: str, original: str, start: int, end: int) -> list[tuple[int, int] | None]:
    """Give each word's place in original[start:end], or None for a word that came from elsewhere.

    Rewording only puts words in front, such as a heading or a list's opening, so matching runs backwards.
    """
    own = [(start + first, start + stop) for first, stop in word_extents(original[start:end])]
    words, places = [original[first:stop].casefold() for first, stop in own], list[tuple[int, int] | None]()
    for first, stop in reversed(word_extents(text)):
        if (word := text[first:stop].casefold()) in words:
            while words.pop() != word:
                pass
            places.append(own[len(words)])
        else:
            places.append(None)
    return places[::-1]
