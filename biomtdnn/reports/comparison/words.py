"""Says what a comparison found, in sentences and as a page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from biomtdnn.reports.comparison.changes import FEWEST_SOURCES, RateChange
from biomtdnn.reports.pages import render

_MOST_NAMED, _MOST_ON_PAGE = 5, 200


class ComparedRate(NamedTuple):
    """How a rate is named and shown. The verdict rests on those that `decide`, in which less is better."""

    words: str
    is_share: bool
    decides: bool = False


MEASURES = {
    "flagged_share": ComparedRate("share of sentences that are flagged", True, decides=True),
    "false_sentence_share": ComparedRate(
        "share of false sentences, corrected by the labels", True, decides=True
    ),
    "false_summary_share": ComparedRate(
        "share of summaries with an error, corrected by the labels", True, True
    ),
    "omissions": ComparedRate("number of omissions in a summary", False, decides=True),
    "problem_share": ComparedRate("share of summaries that fail as a whole", True, decides=True),
    "flags": ComparedRate("number of flags in a summary", False),
    "major_flags": ComparedRate("number of flags that could change care", False),
    "major_omissions": ComparedRate("number of omissions that could change care", False),
    "coverage": ComparedRate("share of important facts that are kept", True),
    "sentences": ComparedRate("number of checked sentences in a summary", False),
}
WHY_LEFT_OUT = {
    "only_in_a": "only in A",
    "only_in_b": "only in B",
    "not_checked": "not checked in one review or both",
    "different_sources": "with a different source in each review",
}
_OPENINGS = {
    "better": "B is better than A.",
    "worse": "B is worse than A.",
    "mixed": "B is better than A in one way, and worse in another.",
    "not established": "No difference between A and B is established.",
}


def verdict(changes: dict[str, RateChange]) -> str:
    rises = {one.change > 0 for name, one in changes.items() if MEASURES[name].decides and one.established}
    if len(rises) == 1:
        return "worse" if rises.pop() else "better"
    return "mixed" if rises else "not established"


def finding(changes: dict[str, RateChange], pairs: int, left_out: int) -> list[str]:
    """Give the verdict in a sentence, and then a sentence on each rate that it rests on."""
    deciding = [(one, changes[name]) for name, one in MEASURES.items() if one.decides and name in changes]
    sentences = [_OPENINGS[verdict(changes)], *(_in_words(*pair) for pair in deciding)]
    if "omissions" not in changes:
        sentences.append("Omissions are not compared, so saying less can pass for being better.")
    rest = f", and leaves out {left_out:,} that could not be paired" if left_out else ""
    return [*sentences, f"This rests on {pairs:,} pairs of summaries{rest}."]


def _in_words(measure: ComparedRate, change: RateChange) -> str:
    a, b = (number(rate, measure.is_share) for rate in (change.a, change.b))
    if a == b:
        opening = f"The {measure.words.replace('labels', 'labels,')} is {a} in both."
    else:
        verb = "rose" if change.change > 0 else "fell"
        opening = f"The {measure.words.replace('labels', 'labels,')} {verb} from {a} to {b}."
    if change.interval is None:
        return f"{opening} It takes {FEWEST_SOURCES} sources to establish a change, and there are fewer."
    ends = " to ".join(signed(end, measure.is_share) for end in change.interval)
    standing = "That is established" if change.established else "A difference is not established"
    return f"{opening} {standing}: the 95% interval of the change is {ends}{' points' * measure.is_share}."


def number(rate: float, is_share: bool) -> str:
    return f"{rate:.1%}" if is_share else f"{rate:.2f}"


def signed(change: float, is_share: bool) -> str:
    return (f"{100 * change:+z.1f}" if is_share else f"{change:+z.2f}").replace("-", "\u2212")


def some_of(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_MOST_NAMED]) + (f" and {more:,} more" if (more := len(ids[_MOST_NAMED:])) else "")


def comparison_page(report: dict[str, Any]) -> str:
    helpers = {"measures": MEASURES, "why_left_out": WHY_LEFT_OUT, "number": number, "signed": signed}
    return render("comparison.html", report=report, most=_MOST_ON_PAGE, **helpers)
