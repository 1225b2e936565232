"""Looks over a task's data before any training. The report has counts and row ids, and no text."""

import functools
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from biomtdnn.data.audit import Audit
from biomtdnn.data.examples import Split
from biomtdnn.data.loading import MissingData
from biomtdnn.data.task_types import TASK_TYPES
from biomtdnn.data.tasks import load_task
from biomtdnn.features.chunks import in_chunks, pairs_and_texts
from biomtdnn.splits import read_split

CHECK_FORMAT = 1

_IDS_SHOWN = 3
_LINKED_WORDS = 512  # of one text, as in training with the default max_length
_SUSPECTS = {
    "duplicate": "Repeats of an earlier row",
    "conflicting": "The same text with different labels",
    "identical": "Pairs with identical sides",
    "empty": "An empty text",
    "overlapping": "Entities that overlap, of which only the earlier or longer is learnt",
    "unrankable": "Questions with only right, or only wrong, candidates",
}
_SHARED = {
    "row": "The whole row",
    "first": "The first text (premise)",
    "second": "The second text (hypothesis)",
}


def check_task(
    task: str | Path,
    data: str | Path | None = None,
    location: str | Path | None = None,
    terminology: str | None = None,
) -> dict[str, Any]:
    """Audit each split. One whose data is not at hand is listed under `missing`."""
    spec = load_task(task, file_as="all")
    splits: dict[str, Split] = {}
    missing: dict[str, str] = {}
    for name in spec.splits:
        try:
            splits[name] = read_split(spec, name, data, location)
        except MissingData as error:
            missing[name] = str(error)
    if not splits:
        raise MissingData(next(iter(missing.values())))
    audits = {name: Audit(spec, split) for name, split in splits.items()}
    summaries = {name: audit.summary() for name, audit in audits.items()}
    linked_to = _add_coverage(summaries, splits, terminology, data) if terminology else None
    return {
        "format": CHECK_FORMAT,
        "task": spec.name,
        "type": spec.type,
        "terminology": linked_to,
        "splits": summaries,
        "missing": missing,
        "overlap": [
            {"split": later, "with": earlier, "rows": audits[later].shared_with(audits[earlier])}
            for earlier, later in itertools.combinations(audits, 2)
        ],
    }


def _add_coverage(
    summaries: dict[str, Any], splits: dict[str, Split], source: str, data: str | Path | None
) -> str:
    """Count each split's pairs that have a concept, and a path. Return the terminology's name."""
    from biomtdnn.features.knowledge.interaction import LinkedWords, interaction_matrix
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(source, data)
    linker = open_linker(terminology)
    for name, split in splits.items():
        with_concept = with_path = 0
        for pairs, texts in map(pairs_and_texts, in_chunks(split.examples)):
            found = (LinkedWords.of(mentions, _LINKED_WORDS) for mentions in linker.link(texts))
            linked = dict(zip(texts, found, strict=True))
            for first, second in ((linked[a], linked[b]) for a, b in pairs):
                with_concept += bool(first.words or second.words)
                with_path += bool((interaction_matrix(terminology, first, second) >= 0).any())
        summaries[name]["coverage"] = {"pairs_with_concept": with_concept, "pairs_with_path": with_path}
    return terminology.name


def as_text(report: dict[str, Any]) -> str:
    splits, kind = report["splits"], TASK_TYPES[report["type"]]
    lines = [f"{report['task']}: a {report['type']} task"]
    if report["terminology"]:
        lines.append(f"Linked to {report['terminology']}")
    for name, split in splits.items():
        skipped = f", and {split['skipped']:,} left out for their label" if split["skipped"] else ""
        lines += ["", f"{name}: {split['examples']:,} rows{skipped} ({split['source']})"]
        lines += [f"  {line}" for line in _split_lines(split, kind.scores_tokens and kind.names_labels)]
    for name, cause in report["missing"].items():
        lines += ["", f"{name}: not checked", textwrap.indent(cause, "  ")]
    for overlap in report["overlap"]:
        size = splits[overlap["split"]]["examples"]
        shared = [f"  {_rows_line(_SHARED[part], ids, size)}" for part, ids in overlap["rows"].items() if ids]
        lines += ["", f"In {overlap['split']} and also in {overlap['with']}:", *(shared or ["  Nothing"])]
    return "\n".join(lines)


def _split_lines(split: dict[str, Any], counts_spans: bool) -> Iterator[str]:
    size, single = split["examples"], len(split["words"]) == 1
    if "labels" in split:
        # A row may have any number of entities, so a share of the rows would mean nothing.
        shown = "{:,}".format if counts_spans else functools.partial(_count_and_share, size=size)
        yield "Labels: " + ", ".join(f"{label} {shown(count)}" for label, count in split["labels"].items())
    elif "scores" in split:
        yield "Scores: {min:g} to {max:g}, median {median:g}".format(**split["scores"])
    else:
        yield "No labels"
    for side, words in split["words"].items():
        yield (
            f"Words{'' if single else f' in the {side} text'}: median {words['median']:,}, "
            f"95th percentile {words['p95']:,}, most {words['max']:,} (id {_printable(words['longest'])})"
        )
    if coverage := split.get("coverage"):
        concept, path = (_count_and_share(coverage[f"pairs_with_{one}"], size) for one in ("concept", "path"))
        between = "" if single else f"; with a path between the sides: {path}"
        yield f"Rows with a concept: {concept}{between}"
    for kind, ids in split["rows"].items():
        if ids:
            yield _rows_line(_SUSPECTS.get(kind, kind), ids, size)
    if not split["rows"]["duplicate"]:
        yield "No duplicates"


def _rows_line(title: str, ids: Sequence[str], size: int) -> str:
    shown = [*map(_printable, ids[:_IDS_SHOWN]), *["..."] * (len(ids) > _IDS_SHOWN)]
    return f"{title}: {_count_and_share(len(ids), size)}; id{'s' * (len(ids) > 1)} {', '.join(shown)}"


def _count_and_share(count: int, size: int) -> str:
    return f"{count:,} ({count / size:.1%})"


def _printable(id: str) -> str:
    """Escape an id, which is the user's text and must not reach a terminal as a control code."""
    return id if id.isprintable() else ascii(id)
