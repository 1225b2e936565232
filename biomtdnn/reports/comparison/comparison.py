"""Pairs the summaries of two reviews, and reports what changed and what could not be compared."""

from dataclasses import asdict
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.reports.comparison.changes import FEWEST_LABELS, FEWEST_SOURCES, RateChange
from biomtdnn.reports.comparison.measures import Pair, PairedSummaries
from biomtdnn.reports.comparison.stored import StoredReview
from biomtdnn.reports.comparison.words import MEASURES, WHY_LEFT_OUT, finding, some_of, verdict

FORMAT = 1


def compare_reviews(a: StoredReview, b: StoredReview) -> dict[str, Any]:
    """Return the comparison as it is in JSON. Every change is B's rate minus A's."""
    pairs, left_out = _paired(a, b)
    reasons = [f"{len(ids):,} {WHY_LEFT_OUT[why]}: {some_of(ids)}." for why, ids in left_out.items() if ids]
    if not pairs:
        problem = (
            f"No summary of {a.folder} (A) can be paired with one of {b.folder} (B). {' '.join(reasons)}"
        )
        raise BiomtdnnError(problem, "Give the summaries of one source the same id in both tables.")
    paired = PairedSummaries(pairs, is_detailed=not (a.is_old or b.is_old))
    corrected = paired.corrected()
    changes = paired.overall() | {name: change for name, change in corrected.items() if change}
    changes |= {name: change.of_share() for name, change in changes.items() if MEASURES[name].is_share}
    worse, better = paired.moved()
    warnings = [f"Left out: {reason}" for reason in reasons] + _unlike(a, b) + _lacks(a, "A") + _lacks(b, "B")
    warnings += [_too_few_labels(name) for name, change in corrected.items() if not change]
    return {
        "format": FORMAT,
        "verdict": verdict(changes),
        "finding": finding(changes, len(pairs), sum(map(len, left_out.values()))),
        "warnings": warnings,
        **{name: _about(review) for name, review in (("a", a), ("b", b))},
        "pairs": len(pairs),
        "sources": len(set(paired.source_names)),
        "left_out": left_out,
        "changes": _as_json(changes),
        **{name: _as_json(own) for name, own in paired.breakdowns().items()},
        "summaries_better": better,
        "summaries_worse": worse,
    }


def _paired(a: StoredReview, b: StoredReview) -> tuple[list[Pair], dict[str, list[str]]]:
    pairs, left_out = [], {why: list[str]() for why in WHY_LEFT_OUT}
    for id in a.summaries | b.summaries:
        first, second = a.summaries.get(id), b.summaries.get(id)
        if not (first and second):
            left_out["only_in_a" if first else "only_in_b"].append(id)
        elif not (first.is_checked and second.is_checked):
            left_out["not_checked"].append(id)
        elif first.source and second.source and first.source != second.source:
            left_out["different_sources"].append(id)
        else:
            pairs.append((first, second))
    return pairs, left_out


def _about(review: StoredReview) -> dict[str, Any]:
    report = review.report
    return {"folder": str(review.folder)} | {name: report.get(name) for name in ("format", "rows", "model")}


def _unlike(a: StoredReview, b: StoredReview) -> list[str]:
    first, second = ({"flag_below": one.report.get("flag_below"), **one.report["model"]} for one in (a, b))
    if not (names := [name for name in first if name != "omissions" and first[name] != second.get(name)]):
        return []
    return [
        f"The reviews were not made in the same way: they differ in {', '.join(names)}. "
        "A change may come from the checker, and not from the summaries."
    ]


def _lacks(review: StoredReview, name: str) -> list[str]:
    lacks = list(review.warnings)
    if review.is_old:
        lacks.append(
            f"{name} is in format 1, which has the flags alone. It lacks omissions, coverage, kinds, "
            "sections, severities and rows' labels, so none is compared. It also lacks its sources' hashes, "
            "so rows with one id are taken to have one source. Review its table again to get them all."
        )
    elif review.report.get("coverage") is None:
        lacks.append(f"Nothing looked for omissions in {name}, so they are not compared.")
    return lacks


def _too_few_labels(name: str) -> str:
    return (
        f"The labels are too few to estimate the {MEASURES[name].words}. Each review needs {FEWEST_LABELS} "
        f"labels among the flagged and {FEWEST_LABELS} among the rest, from {FEWEST_SOURCES} sources or more."
    )


def _as_json(changes: dict[str, RateChange]) -> dict[str, dict[str, Any]]:
    return {name: asdict(change) for name, change in changes.items()}
