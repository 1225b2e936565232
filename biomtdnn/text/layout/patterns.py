"""Builds the patterns that depend on the rules' word classes, once for each set of rules."""

import re
from functools import lru_cache

from biomtdnn.text.rules.word_classes import WordClasses, any_of
from biomtdnn.text.values.numbers import FIGURES, TO
from biomtdnn.text.values.units import ANY_RATIO

# Stands for a line break that only wraps a sentence. Like a space it parts words, but it makes no wide gap.
WRAP = "\x1f"
BULLET = re.compile(
    r"(?:[-*+#\u2013\u2014>]|o(?=\t|  )|\(?\d{1,2}[.)]|#\d{1,2}[.:)]?|\(?[a-h]\)|[a-h]\.(?=\t|  ))\s+"
    r"|[\u2022\u00b7\u25aa\u25a0\u25cb\u25cf\u25e6\u2023\u2043\u27a2\uf0b7\uf0a7]\s*|\d{1,2}[.)](?=[A-Z][a-z])"
)
TIME_STAMP = r"(?:[\[(]?\d\d?:\d\d(?::\d\d)?[\])]? )?"  # before a speaker's label
_BOX = (
    r"(?:\[\s{0,2}[xXyYnN_\u2713\u2714\u221a*]?\s{0,2}\]|\((?:\s{1,2}|\s?[xX\u2713\u2714]\s?)\)"
    r"|_{1,3}[xX]_{1,3}|(?<!_)_{2,4}(?= ?(?i:yes|no)\b)|[\u2610-\u2612\u25a1\u25fb\u25fc\u2b1c\u2705])"
)
_SIGN = r"(?:[(\[]\s?(?:[-\u2013\u2212]|\+{1,3})\s?[)\]](?!-\w)|[\u2713\u2714\u2717\u2718\u274c]\ufe0f?)"
_OPTION = r"(?:yes|no|y|n|unknown|unsure|n/a|present|absent|positive|negative|denies|never)\b(?!/)"


class Patterns:
    """The regular expressions that are built from the rules' word classes."""

    def __init__(self, words: WordClasses) -> None:
        answers = any_of(words.yes | words.no | words.unknown)
        box = rf"{_BOX}\ufe0f?"
        tail = rf"\s{{1,9}}{any_of(words.answer_tails)}\b"
        self.answer = re.compile(
            rf"(?<![^\W_])(?<![/+])(?P<word>{answers}|not(?={tail}))"
            rf"(?![^\W_]|[/'\u2019]|[-_][^\W_]|[.,]\d)(?:{tail}){{0,4}}"
            r"|(?P<sign>[-+]ve)\b",
            re.IGNORECASE,
        )
        self.box = re.compile(box)
        self.option = re.compile(_OPTION, re.IGNORECASE)
        self.options = re.compile(
            rf"(?:{box}\s{{0,20}}{_OPTION}[\s/,|]{{0,20}}){{1,3}}{box}\s{{0,20}}{_OPTION}"
            rf"|\b(?:{_OPTION}\s{{0,20}}{box}[\s/,|]{{0,20}}){{1,3}}{_OPTION}\s{{0,20}}{box}"
            rf"|{box}\s{{0,3}}{_OPTION}(?=\s{{0,80}}(?:$|[.,;|\[\u2610-\u2612]))",
            re.IGNORECASE,
        )
        self.marker = re.compile(rf"{box}|{_SIGN}|[-+](?:(?<=[|\t].)|(?<=\| .))\+{{0,2}}(?=[ |]{{0,9}}$)")
        fillers = rf"(?:{any_of(words.fillers)}\b[\s,.!]{{0,5}}){{0,4}}"
        self.reply = re.compile(
            rf"{fillers}(?:(?P<unknown>{any_of(words.unknown)})|(?P<no>{any_of(words.spoken_no)})"
            rf"|(?P<yes>{any_of(words.spoken_yes)}))(?![\w'\u2019]| know\b)",
            re.IGNORECASE,
        )
        self.fillers = re.compile(fillers, re.IGNORECASE)
        self.question_start = re.compile(rf"\b{any_of(words.question_starts)}\b|^any\b", re.IGNORECASE)
        self.furniture = re.compile(rf"\b{any_of(words.page_furniture)}\b", re.IGNORECASE)
        names = any_of(words.clinicians | words.patients | words.companions).replace(r"\s{1,80}", "[ _]")
        speaker = rf"(?P<name>{names})(?:[ _]?\d|\.? (?-i:[A-Z][a-z]{{1,20}}))?"
        self.speaker = re.compile(
            rf"(?<!\S){TIME_STAMP}(?:(?P<open>[\[<])|\*\*)?(?P<label>{speaker})"
            r"(?(open)[\]>]:?|(?: ?\([^()\n]{1,20}\))?\**:\**)[ \t]*",
            re.IGNORECASE,
        )
        flags = any_of(words.high_flags | words.low_flags | words.normal_flags | words.abnormal_flags)
        self.lab_part = re.compile(
            rf"""(?P<date>\d\d?/\d\d?/\d{{2,4}}|\d{{4}}-\d\d-\d\d|\d\d?:\d\d)
            | (?P<unit>{ANY_RATIO} | {any_of(words.lab_units)}(?![a-z]))
            | (?P<range>(?P<low>{FIGURES})\s{{0,3}}{TO}\s{{0,3}}(?P<high>{FIGURES}))
            | (?P<value>(?P<bound>[<>\u2264\u2265]=?\s?)?
                (?P<number>(?:(?<![\w)])-)?{FIGURES}))(?![+\d]|/\d)
            | (?P<label>{any_of(words.range_labels)}(?![a-z])(?=[\s.:=]{{0,4}}(?:[<>\d]|range)|(?<=final)))
            | (?P<flag>{flags}(?![a-z]))
            | (?P<gap>[\s|:=,;()\[\]]+|[-.](?!\d))""",
            re.IGNORECASE | re.VERBOSE,
        )


patterns_of = lru_cache(maxsize=8)(Patterns)
