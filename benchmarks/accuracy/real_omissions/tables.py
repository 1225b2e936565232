"""Print each recorded system's scores on real omissions, with intervals from resampling the visits.

python -m benchmarks.accuracy.real_omissions.tables
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy.notes.tables import with_interval
from benchmarks.accuracy.real_errors.agreement import overlap
from biomtdnn.checking.findings import MAJOR
from biomtdnn.data.real_errors import CLINICIAN
from biomtdnn.data.real_omissions import COVERED, OMITTED, PARTLY_COVERED, LabelledVisit, read_visits
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap
from biomtdnn.text.tokens import WHOLE_WORD

Listed = dict[str, list[list[Any]]]  # for each note: start, end, probability, kind and severity


def facts_meant(visit: LabelledVisit, start: int, end: int) -> list[int]:
    """Give the facts whose key words a span overlaps, or else the one whose place and wording fit it best."""
    facts, span = list(enumerate(visit.facts)), [(start, end)]
    if exact := [number for number, fact in facts if overlap(span, fact.words)]:
        return exact
    said = _beginnings(visit.transcript[start:end])
    shared = {
        number: len(
            said & _beginnings(" ".join([fact.wording, *(visit.transcript[a:b] for a, b in fact.words)]))
        )
        for number, fact in facts
        if any(overlap(span, place) for place in fact.places)
    }
    return [max(shared, key=shared.__getitem__)] if any(shared.values()) else []


def _beginnings(text: str) -> set[str]:
    return {word[:5] for word in WHOLE_WORD.findall(text.lower()) if len(word) > 3} - {"patie", "docto"}


def counts(visits: list[LabelledVisit], listed: Listed) -> tuple[list[str], dict[str, np.ndarray]]:
    """Give each note's visit and, for each figure, its part and its whole as [notes, 2]."""
    ids, rows = [], []
    for visit, note in ((one, own) for one in visits for own in one.notes):
        if (own := listed.get(f"{visit.visit}/{note.system}")) is None:
            continue
        meant = [facts_meant(visit, start, end) for start, end, *_ in own]
        flagged = np.isin(range(len(visit.facts)), [number for numbers in meant for number in numbers])
        status, major = np.array(note.statuses), np.array([one.severity == MAJOR for one in visit.facts])
        is_machine = note.system != CLINICIAN
        among = {
            "Omitted facts found": status == OMITTED,
            "Major ones found": (status == OMITTED) & major,
            "Covered facts flagged": status == COVERED,
            "Partly covered flagged": status == PARTLY_COVERED,
        }
        row = {name: np.array([(flagged & one).sum(), one.sum()]) for name, one in among.items()}
        pairs = [(visit.facts[numbers[0]], one) for numbers, one in zip(meant, own, strict=True) if numbers]
        lacks = [any(status[number] in (OMITTED, PARTLY_COVERED) for number in numbers) for numbers in meant]
        row["Listed, and lacking"] = np.array([sum(lacks), len(own)])
        row["Right kind"] = np.array([sum(fact.kind == one[3] for fact, one in pairs), len(pairs)])
        row["Right severity"] = np.array([sum(fact.severity == one[4] for fact, one in pairs), len(pairs)])
        row = {name: pair * [100, 1] * is_machine for name, pair in row.items()}
        own_omissions = among["Omitted facts found"] * (not is_machine)
        row["Clinicians' omissions found"] = np.array(
            [100 * (flagged & own_omissions).sum(), own_omissions.sum()]
        )
        row["Listed on a clinician's note"] = np.array([len(own), 1]) * (not is_machine)
        row["Called major there"] = np.array([sum(one[4] == MAJOR for one in own), 1]) * (not is_machine)
        row["Characters in each"] = np.array([sum(end - start for start, end, *_ in own), len(own)])
        ids.append(visit.visit)
        rows.append(row)
    return ids, {name: np.array([row[name] for row in rows]) for name in rows[0]}


def table(visits: list[LabelledVisit], systems: dict[str, Listed]) -> Iterator[str]:
    columns: dict[str, list[str]] = {}
    for listed in systems.values():
        ids, figures = counts(visits, listed)
        for name, pairs in figures.items():
            part, whole = np.vstack([pairs.sum(0), Bootstrap(ids).sums(list(pairs.T))]).T
            columns.setdefault(name, []).append(
                f"{with_interval(part / np.maximum(whole, 1))} of {whole[0]:.0f}"
            )
    yield f"| | {' | '.join(systems)} |\n|---|{'---|' * len(systems)}"
    yield from (f"| {name} | {' | '.join(cells)} |" for name, cells in columns.items())


def report(folder: Path) -> Iterator[str]:
    """A system that read only some notes is also set beside the others on just those."""
    visits = read_visits(folder.name)
    systems = {path.stem: json.loads(path.read_bytes())["listed"] for path in sorted(folder.glob("*.json"))}
    yield from table(visits, systems)
    shared = set.intersection(*map(set, systems.values()))
    if any(len(listed) > len(shared) for listed in systems.values()):
        yield f"\nOn the {len(shared)} notes that all of them read:\n"
        yield from table(visits, {name: {key: own[key] for key in shared} for name, own in systems.items()})


if __name__ == "__main__":
    for found in sorted(Path("results/real-omissions").glob("*/")):
        print(f"{found.name}\n", *report(found), sep="\n")
