"""Decides a claim that only says how a measure went, such as "Her hyponatremia improved"."""

import re
from collections.abc import Iterator

from biomtdnn.checking.findings import CONTRADICTED, SUPPORTED
from biomtdnn.checking.record.timing.courses import Courses
from biomtdnn.checking.record.timing.ruling import BORNE_OUT, Ruling
from biomtdnn.checking.record.timing.trends import direction_in, is_normal, moves

_CLAIM = re.compile(
    r"(?:(?:his|her|the|their|your) )?(?:serum )?(?P<what>[\w -]+?)(?: levels?)?(?: ha[sd]| have| was"
    r"| were| is)?"
    r"(?: \w+ly| then| continued to)? (?P<how>resolved|normali[sz]ed|returned to normal|improv\w+|worsen\w*"
    r"|rose|fell|increased|decreased|trended (?:up|down)|(?:up|down)-?trend\w+)(?: \w+ly)?"
    r"(?: (?:during|over|throughout) (?:the|his|her|this) (?:hospital )?(?:stay|admission|course))?\.?",
    re.IGNORECASE,
)
_ALSO_MEANT = {
    "creatinine": "aki|acute kidney injury|(?:kidney|renal) (?:function|impairment|injury|failure)",
    "C-reactive protein": "inflammatory markers",
}


def changes(claim: str, courses: Courses) -> Iterator[Ruling]:
    """Yield a ruling if the last value, beside the earlier ones, leaves no doubt."""
    if not (found := _CLAIM.fullmatch(claim)):
        return
    also = (name for name, words in _ALSO_MEANT.items() if re.fullmatch(words, found["what"], re.IGNORECASE))
    is_value = (name := courses.values.named(found["what"])) is not None
    if not (name := name or next(also, None) or courses.values.meant(found["what"])):
        return
    points, measure = [one for one in courses.series.of(name) if one.day], courses.values.measures.get(name)
    if len(points) < 2 or points[0].rank == points[-1].rank:
        return
    *earlier, last = points
    how = found["how"].lower()
    if how.startswith(("resolved", "normal", "returned")):
        # A note may call a finding resolved before its value is back in range, or measure it no more.
        abnormal = [one for one in earlier if is_normal(one.reading, measure) is False]
        if abnormal and is_normal(last.reading, measure):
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
        yield Ruling(SUPPORTED, BORNE_OUT, [last.passage, start.passage])
    elif all(
        moves(a.reading, b.reading, direction, measure) is False
        for a, b in zip(earlier, points[1:], strict=True)
    ):
        yield Ruling(
            CONTRADICTED, "The source's values do not change in this way.", [last.passage, points[0].passage]
        )
