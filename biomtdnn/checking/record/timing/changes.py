"""Decides a claim that only says how a measure went, such as "Her hyponatremia improved"."""

import re
from collections.abc import Iterator

from biomtdnn.checking.findings import CONTRADICTED, SUPPORTED
from biomtdnn.checking.record.timing.courses import Courses
from biomtdnn.checking.record.timing.ruling import BORNE_OUT, Ruling
from biomtdnn.checking.record.timing.states import IDLE_ADVERB
from biomtdnn.checking.record.timing.trends import direction_in, is_beyond, is_normal, moves

_CLAIM = re.compile(
    r"(?:(?:his|her|the|their|your) )?(?:serum )?(?P<what>[\w -]+?)(?: levels?)?(?: ha[sd]| have| was"
    r"| were| is)?"
    rf"(?: {IDLE_ADVERB}| then| continued to)?"
    r" (?P<how>resolved|normali[sz]ed|returned to normal|improv\w+|worsen\w*"
    rf"|rose|fell|increased|decreased|trended (?:up|down)|(?:up|down)-?trend\w+)(?: {IDLE_ADVERB})?"
    r"(?: (?:during|over|throughout) (?:the|his|her|this) (?:hospital )?(?:stay|admission|course))?\.?",
    re.IGNORECASE,
)
_ALSO_MEANT = {
    ("creatinine", "high"): "aki|acute kidney injury|(?:kidney|renal) (?:impairment|injury|failure)",
    ("creatinine", ""): "(?:kidney|renal) function",
    ("C-reactive protein", ""): "inflammatory markers",
}


def changes(claim: str, courses: Courses) -> Iterator[Ruling]:
    """Yield a ruling if the last value, beside the earlier ones, leaves no doubt."""
    if not (found := _CLAIM.fullmatch(claim)):
        return
    also = (one for one, words in _ALSO_MEANT.items() if re.fullmatch(words, found["what"], re.IGNORECASE))
    is_value = (named := courses.values.named(found["what"])) is not None
    if not (meant := (named, "") if named else next(also, None) or courses.values.meant(found["what"])):
        return
    name, level = meant
    points, measure = [one for one in courses.series.of(name) if one.day], courses.values.measures.get(name)
    if len(points) < 2 or points[0].rank == points[-1].rank or courses.series.may_be_outdated(points[-1]):
        return
    *earlier, last = points
    how = found["how"].lower()
    # A sodium that falls from 156 to 140 shows no hyponatremia that resolved.
    telling = [last] if how.startswith("worsen") else earlier
    is_shown = not level or any(measure and is_beyond(one.reading, measure, level) for one in telling)
    if how.startswith(("resolved", "normal", "returned")):
        # A note may call a finding resolved before its value is back in range, or measure it no more.
        abnormal = [one for one in earlier if is_normal(one.reading, measure) is False]
        if is_shown and abnormal and is_normal(last.reading, measure):
            yield Ruling(SUPPORTED, BORNE_OUT, [last.passage, abnormal[0].passage])
        elif is_value and is_normal(last.reading, measure) is False:
            yield Ruling(CONTRADICTED, "The source's last value is not normal.", [last.passage])
        return
    direction = direction_in(how) or ""
    if not is_value and direction in ("up", "down"):  # kidney function falls as creatinine rises
        return
    if moves(points[0].reading, last.reading, direction, measure) or (
        direction == "better" and moves(earlier[-1].reading, last.reading, direction, measure)
    ):
        start = next(one for one in earlier if moves(one.reading, last.reading, direction, measure))
        if is_shown:
            yield Ruling(SUPPORTED, BORNE_OUT, [last.passage, start.passage])
    elif all(
        moves(a.reading, b.reading, direction, measure) is False
        for a, b in zip(earlier, points[1:], strict=True)
    ):
        yield Ruling(
            CONTRADICTED, "The source's values do not change in this way.", [last.passage, points[0].passage]
        )
