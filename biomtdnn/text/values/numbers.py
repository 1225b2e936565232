"""How numbers, ranges and limits are written. Every reader of values builds its patterns from these."""

import re

_UNDER_TEN = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = dict(zip(f"{_UNDER_TEN} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
NUMBER_WORD = "(?:" + "|".join(sorted(_WORDS, key=len, reverse=True)) + r")\b"
FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d{1,12})?|\d{0,12}\.\d{1,12}|\d{1,12})"
_DIGIT = f"(?:{_UNDER_TEN.replace(' ', '|')}|oh|nought)\\b"
# A recogniser writes "point" as a lone full stop. But in "she is sixty . two days ago" it ends a sentence.
_STOP = r"(?: \. |\. (?=(?-i:[a-z])))"
_STOP += r"(?!\w+ (?:second|minute|hour|day|night|week|month|year|time|thing|more\b)|one of\b)"
_DECIMALS = rf"(?:[ -]point[ -]|{_STOP})(?:{NUMBER_WORD}|oh\b)(?:[ -]{_DIGIT}){{0,2}}"
_IN_WORDS = (
    rf"(?:{NUMBER_WORD}|a(?= (?:hundred|thousand))|(?:nought|oh)(?= point ))"
    rf"(?:[ -](?:{NUMBER_WORD}|oh?(?=[ -]{_DIGIT})|(?:hundred|thousand)(?: and(?= {NUMBER_WORD}))?\b)){{0,7}}"
)
_FRACTIONS = {"half": 0.5, "1/2": 0.5, "\u00bd": 0.5, "quarter": 0.25, "\u00bc": 0.25}
_FRACTION = r"[ -]and[ -]a[ -](?:half|quarter)|[ -]1/2(?!\d)| ?[\u00bd\u00bc]"
NUMBER = (  # in figures or in words
    rf"(?:(?:\d{{1,3}}(?: point |{_STOP})\d{{1,2}}\b|{FIGURES}|{_IN_WORDS}(?:{_DECIMALS})?"
    rf"|(?<!this )(?<!that )(?<!the )(?<!some )point {_DIGIT}(?: {_DIGIT}){{0,2}})(?:{_FRACTION})?"
    r"|[\u00bd\u00bc])"
)
_TEMPERATURE = re.compile(
    rf"^((?:thirty|ninety)[ -](?:five|six|seven|eight|nine)) ({_DIGIT})$"
)  # "ninety eight six"
SPOKEN_POINT = re.compile(rf"(?:{NUMBER_WORD}|\d){_STOP}(?:{_DIGIT}|\d\b)", re.I)
DECADE = r"['\u2019]?s\b"  # after a number, as in "the 130s"
TO = r"(?:[-~\u2010-\u2014\u2212]|to)"  # between the ends of a range
BELOW = (
    r"(?:[<\u2264]=?|\b(?:below|under|(?:less|fewer|lower|younger|shorter|smaller|no more) than"
    r"|up to|at most|within))"
)
ABOVE = (
    r"(?:[>\u2265]=?|\b(?:above|over|exceed\w*|(?:more|greater|higher|older|longer|larger) than"
    r"|at least|beyond))"
)


def read_number(number: str) -> float:
    """Read figures, or words as they are written or spoken: "one twenty" is 120, "nineteen ninety" 1990."""
    number, fraction = number.lower(), 0.0
    if number[-1].isdecimal() and number.replace(".", "", 1).isdecimal():
        return float(number)
    if found := re.search(f"(?:{_FRACTION})$", number):
        number = number[: found.start()]
        fraction = next(value for word, value in _FRACTIONS.items() if found[0].endswith(word))
    number = re.sub(r"[ -]?\bpoint[ -]| ?\. ", ".", re.sub(r"\b(?:oh?|nought)\b", "zero", number))
    if number[-1:].isdigit():
        return float(number.replace(",", "")) + fraction
    whole, _, decimals = _TEMPERATURE.sub(r"\1.\2", number).partition(".")
    total = group = 0
    for word in re.findall(r"\w+", whole):
        if word == "hundred":
            group = (group or 1) * 100
        elif word == "thousand":
            total, group = (group or 1) * 1000, 0
        elif word in _WORDS:
            value = _WORDS[word]
            room = 10 if value < 10 else 100
            fits = group % room == 0 and group != 10 and "zero" not in whole  # "one oh four" is 104
            group = group + value if fits else group * room + value
    digits = "".join(str(_WORDS[word]) for word in re.findall(r"\w+", decimals) if word in _WORDS)
    digits = (
        re.sub(r"(?<=[2-9])0(?=[1-9])", "", digits) if "ty" in decimals else digits
    )  # "point twenty five"
    return float(f"{total + group}.{digits}0") + fraction


def read_ends(written: str) -> tuple[float, float]:
    """Return a number twice, or the ends of a decade: "130s" is 130 to 139."""
    figures, is_decade = re.subn(DECADE, "", written.lower())
    number = read_number(figures)
    return number, number + 9 if is_decade and number % 10 == 0 else number
