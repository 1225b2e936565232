"""What holds for every text: true offsets, no effect of wrapping, and work in proportion to length."""

import random
import re
import sys
import textwrap
from itertools import pairwise

import pytest

from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from tests.text.marked import unmarked
from tests.text.test_assertions import CASES, HYPOTHETICALS, OTHER_PEOPLE, REACH

WORD = re.compile(r"[^\W\d_]+")
TEXTS = [unmarked(case)[0] for case in CASES]
PROSE = [text for text, _ in map(unmarked, [*REACH, *HYPOTHETICALS, *OTHER_PEOPLE]) if text.endswith(".")]
PROSE = [text for text in PROSE if not re.search(r"[:?]| - ", text)]
ODDS_AND_ENDS = [
    *(
        "\n",
        "\r\n",
        "\n\n",
        "\f",
        "\t",
        "  ",
        " ",
        ":",
        "?",
        ".",
        ",",
        "|",
        "(",
        ")",
        "-",
        "+",
        "\u0130",
        "\U0001f600",
    ),
    *(
        "\x1f",
        "\u2028",
        "\ufeff",
        "[x]",
        "## ",
        "1. ",
        "No",
        "Page 1 of 2",
        "Doctor: ",
        "Sodium 118 (135-145) L",
    ),
]


def jumble(seed):
    draw = random.Random(seed)
    pieces = []
    for _ in range(draw.choice([1, 4, 40])):
        text = draw.choice(TEXTS)
        first = draw.choice([0, draw.randrange(len(text))])
        pieces += [text[first : draw.choice([None, first + draw.randrange(30)])]]
        pieces += draw.choices(ODDS_AND_ENDS, k=draw.randrange(4))
    return "".join(pieces)


def check_offsets(text):
    document = Document.parse(text)
    spans = [(one.start, one.end) for one in document.sentences]
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    spans += [(one.start, one.end) for one in (*document.sections, *document.passages())]
    spans += [one.answer.label for one in document.sentences if one.answer]
    for row in document.lab_rows:
        spans += filter(None, [row.name, row.value, row.unit, row.printed_range, row.flag])
        assert float(re.sub(r"[^\d.-]", "", text[row.value.start : row.value.end])) == row.number
    for word in WORD.finditer(text):
        spans += [cue[1:] for cue in document.assertion(*word.span()).cues]
    assert len(document.unwrapped) == len(text)
    for start, end in spans:
        assert 0 <= start < end <= len(text)
        assert text[start:end].strip()


@pytest.mark.parametrize("seed", range(20))
def test_offsets_point_into_the_text(seed):
    for number in range(20):
        check_offsets(jumble(f"{seed} {number}"))


def marks_of_words(text):
    document = Document.parse(text)
    return [
        (word[0], [cue.mark for cue in document.assertion(*word.span()).cues]) for word in WORD.finditer(text)
    ]


@pytest.mark.parametrize("seed", range(30))
def test_wrapping_and_line_ends_change_no_assertion(seed):
    draw = random.Random(seed)
    headings = ["HPI:", "FAMILY HISTORY:", "Past Medical History", "ASSESSMENT AND PLAN"]
    sections = [(heading, " ".join(draw.sample(PROSE, 8))) for heading in draw.sample(headings, 3)]
    expected = marks_of_words("\n\n".join(f"{heading}\n{prose}" for heading, prose in sections))
    for _ in range(4):
        width, line_end = draw.randrange(30, 120), draw.choice(["\n", "\r\n", "\r", " \n"])
        wrapped = "\n\n".join(
            f"{heading}\n{textwrap.fill(prose, width, break_on_hyphens=False)}" for heading, prose in sections
        )
        assert marks_of_words(wrapped.replace("\n", line_end)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_line_ends_change_no_assertion_in_any_layout(seed):
    text = "\n".join(random.Random(seed).sample(TEXTS, 40))
    assert marks_of_words(text.replace("\n", "\r\n")) == marks_of_words(text)


def work_for(text):
    """Count the lines of Python that reading a text runs."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        document = Document.parse(text)
        spans = [word.span() for word in WORD.finditer(text)]
        document.assertions(spans[::3])
        document.assertion(*spans[-1])
        document.passages()
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "no ",
            "no fever, ",
            "fever or ",
            "if ",
            "mother ",
            "(mother ",
            "(if ",
            "fever resolved, ",
            "prior gout, ",
        ),
        *(
            "fever: no ",
            "[x] fever ",
            "denies:\n",
            "- fever\n",
            "FH: gout ",
            "no fever\n",
            "any fever? ",
            "stop x, ",
        ),
        *(
            "Doctor: Fever? Patient: No. ",
            "Na 118 (135-145) ",
            "Page 1 of 2\nMRN 1\n",
            "told signs ",
            "no a, b, c, d ",
        ),
    ],
)
def test_work_grows_in_proportion_to_the_text(unit):
    Document.parse(unit, TextRules.built_in())  # builds the patterns
    assert work_for(unit * 1000) < 2.2 * work_for(unit * 500)
