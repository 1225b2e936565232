"""Puts a review's flags into words, for a terminal."""

import textwrap

from biomtdnn.checking.findings import MAJOR, NOT_STATED, Review, Verdict

_WIDTH = 100


def flags_as_text(review: Review, summary: str) -> str:
    """List each flagged sentence of `summary`, the text that was reviewed, with its reason."""
    flagged = [verdict for verdict in review.verdicts if verdict.flagged]
    checked = sum(verdict.checked for verdict in review.verdicts)
    heading = f"Flagged {len(flagged)} of {checked} sentences."
    if checked < len(review.verdicts):
        heading += f" Not checked, since they claim nothing: {len(review.verdicts) - checked} more."
    return "\n\n".join([heading, *(_flag(number, one, summary) for number, one in enumerate(flagged, 1))])


def _flag(number: int, verdict: Verdict, summary: str) -> str:
    rows = {f"{number}.": summary[verdict.start : verdict.end], "    Reason:": verdict.reason}
    if verdict.severity:
        rows["    Weight:"] = "It could change care." if verdict.severity == MAJOR else "Minor."
    if verdict.evidence:
        rows["    Nearest:" if verdict.label == NOT_STATED else "    Source:"] = verdict.evidence[0].text
    return "\n".join(_row(label, text) for label, text in rows.items())


def _row(label: str, text: str) -> str:
    opening = f"{label:<3} "
    return textwrap.fill(text, _WIDTH, initial_indent=opening, subsequent_indent=" " * len(opening))
