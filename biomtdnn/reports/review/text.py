"""Puts a review's flags and omissions into words, for a terminal."""

import textwrap

from biomtdnn.checking.findings import MAJOR, NOT_STATED, Omission, Review, Verdict

_WIDTH = 100


def flags_as_text(review: Review, summary: str) -> str:
    """List each flagged sentence of `summary`, the reviewed text, with its reason, and each omission."""
    flagged = [verdict for verdict in review.verdicts if verdict.flagged]
    checked = sum(verdict.checked for verdict in review.verdicts)
    heading = f"Flagged {len(flagged)} of {checked} sentences."
    if checked < len(review.verdicts):
        heading += f" Not checked, since they claim nothing: {len(review.verdicts) - checked} more."
    parts = [f"The summary fails as a whole. {review.problem}"] if review.problem else []
    parts += [heading, *(_flag(number, one, summary) for number, one in enumerate(flagged, 1))]
    if review.coverage is None:
        return "\n\n".join([*parts, "Omissions were not looked for."])
    parts.append(
        f"Facts left out: {len(review.omissions)}. It keeps {review.coverage:.0%} of those that matter."
    )
    return "\n\n".join([*parts, *(_omission(number, one) for number, one in enumerate(review.omissions, 1))])


def _flag(number: int, verdict: Verdict, summary: str) -> str:
    rows = {f"{number}.": summary[verdict.start : verdict.end], "    Reason:": verdict.reason}
    if verdict.severity:
        rows["    Weight:"] = _weight(verdict.severity)
    if verdict.evidence:
        rows["    Nearest:" if verdict.label == NOT_STATED else "    Source:"] = verdict.evidence[0].text
    return "\n".join(_row(label, text) for label, text in rows.items())


def _omission(number: int, omission: Omission) -> str:
    rows = {
        f"{number}.": omission.text,
        "    Kind:": omission.kind,
        "    Weight:": _weight(omission.severity),
    }
    return "\n".join(_row(label, text) for label, text in rows.items())


def _weight(severity: str) -> str:
    return "It could change care." if severity == MAJOR else "Minor."


def _row(label: str, text: str) -> str:
    opening = f"{label:<3} "
    return textwrap.fill(text, _WIDTH, initial_indent=opening, subsequent_indent=" " * len(opening))
