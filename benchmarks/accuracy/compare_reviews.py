"""Test `compare` on the labelled machine-written notes, with the recorded flags of a checker.

python -m benchmarks.accuracy.compare_reviews

It asks whether the flags and the labels agree on which of two systems is better, and how often an interval
covers the truth: zero for two random halves, and the labels' own change for rates that are corrected.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from biomtdnn.checking.findings import SUPPORTED
from biomtdnn.cli.main import guarded
from biomtdnn.data.real_errors import read_records
from biomtdnn.reports.comparison.changes import RateChange
from biomtdnn.reports.comparison.measures import Pair, PairedSummaries
from biomtdnn.reports.comparison.stored import CountedSummary

Note = Sequence[tuple[bool, bool]]  # whether each sentence is flagged, and whether it is faithful
Systems = dict[str, dict[str, Note]]  # by system, and then by visit
LABELLED_SHARE = 0.3  # of the sentences, where a rate is corrected


def read_systems(record: Path) -> Systems:
    """Join the labels to the flags. The BART models wrote one note a visit between them, so count as one."""
    flags, systems = iter(json.loads(record.read_bytes())["flagged"]), defaultdict[str, dict[str, Note]](dict)
    for note in read_records("test"):
        labelled = [(next(flags), sentence["label"]) for sentence in note["sentences"]]
        own = [(flag, label == SUPPORTED) for flag, label in labelled if label]
        if own:
            systems["BART" if "bart" in note["system"] else note["system"]][note["visit"]] = own
    if next(flags, None) is not None:
        raise ValueError(f"{record} is not a record of the test split.")
    return dict(sorted(systems.items()))


def counted(visit: str, note: Note, by_labels: bool = False, judged: Note = ()) -> CountedSummary:
    found = sum(not is_faithful if by_labels else flag for flag, is_faithful in note)
    return CountedSummary(visit, visit, Counter(all=len(note)), Counter(all=found), judged=Counter(judged))


def paired(first: dict[str, Note], second: dict[str, Note], by_labels: bool = False) -> list[Pair]:
    visits = [visit for visit in first if visit in second]
    return [(counted(one, first[one], by_labels), counted(one, second[one], by_labels)) for one in visits]


def flagged_share(pairs: list[Pair]) -> RateChange:
    return PairedSummaries(pairs, is_detailed=False).overall()["flagged_share"]


def covers(change: RateChange, truth: float) -> bool:
    return change.interval is not None and change.interval[0] <= truth <= change.interval[1]


def swapped_halves(pairs: list[Pair], trials: int, generator: np.random.Generator) -> Iterator[bool]:
    """Deal each visit's two notes to A and B at random, so that the true change is zero."""
    for swaps in generator.integers(2, size=(trials, len(pairs))):
        dealt = [(pair[swap], pair[1 - swap]) for pair, swap in zip(pairs, swaps, strict=True)]
        yield covers(flagged_share(dealt), 0)


def halves_of_one(notes: dict[str, Note], trials: int, generator: np.random.Generator) -> Iterator[bool]:
    """Split one system's notes into two random halves, and pair them at random. The true change is zero."""
    own = list(notes.values())
    for _ in range(trials):
        order = generator.permutation(len(own))[: len(own) // 2 * 2].reshape(-1, 2)
        yield covers(flagged_share([(counted(str(a), own[a]), counted(str(a), own[b])) for a, b in order]), 0)


def corrected(
    systems: list[dict[str, Note]], trials: int, generator: np.random.Generator
) -> Iterator[RateChange]:
    """Draw visits anew, so that all the visits are the truth, and keep the labels of some sentences."""

    def partly_labelled(name: str, note: Note) -> CountedSummary:
        return counted(name, note, judged=[one for one in note if generator.random() < LABELLED_SHARE])

    visits = [visit for visit in systems[0] if visit in systems[1]]
    for drawn in generator.choice(visits, (trials, len(visits))):
        a, b = ([partly_labelled(str(n), own[one]) for n, one in enumerate(drawn)] for own in systems)
        if change := PairedSummaries(list(zip(a, b, strict=True))).corrected()["false_sentence_share"]:
            yield change


def shown(change: RateChange) -> str:
    assert change.interval
    low, high = (100 * end for end in change.interval)
    return f"{100 * change.change:+.1f} ({low:+.1f} to {high:+.1f}){' *' * change.established}"


def run(arguments: argparse.Namespace) -> None:
    systems, generator = read_systems(arguments.record), np.random.default_rng(0)
    print("| A | B | Visits | Labels | Flags | Same sign | Zero covered | Corrected: mean | Covered |")
    print("|---|---|---:|---:|---:|---|---:|---:|---:|")
    totals = defaultdict[str, list[bool]](list)
    for (name_a, a), (name_b, b) in combinations(systems.items(), 2):
        truth, found = flagged_share(paired(a, b, by_labels=True)), flagged_share(paired(a, b))
        nulls = list(swapped_halves(paired(a, b), arguments.trials, generator))
        estimates = list(corrected([a, b], arguments.trials, generator))
        hits = [covers(one, truth.change) for one in estimates]
        agrees = bool(np.sign(truth.change) == np.sign(found.change))
        cells = [name_a, name_b, found.sources, shown(truth), shown(found), "yes" if agrees else "no"]
        cells += [f"{np.mean(nulls):.1%}", f"{100 * np.mean([one.change for one in estimates]):+.1f}"]
        print("|", " | ".join(map(str, [*cells, f"{np.mean(hits):.1%}"])), "|")
        totals["Pairs with the labels' sign"].append(agrees)
        totals["The same, where the labels establish a change"] += [agrees] * truth.established
        totals["Of those, established by the flags too"] += [agrees and found.established] * truth.established
        totals["Zero covered, two systems swapped within visits"] += nulls
        totals["The labels' change covered, after correction"] += hits
        totals["Trials with enough labels to correct"] += [n < len(hits) for n in range(arguments.trials)]
    for notes in systems.values():
        totals["Zero covered, two halves of one system"] += halves_of_one(notes, arguments.trials, generator)
    print("\nChanges are in points of the share of sentences, B minus A, and * marks an established one.\n")
    for name, outcomes in totals.items():
        print(f"{name}: {sum(outcomes):,} of {len(outcomes):,} ({np.mean(outcomes):.1%})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--record", type=Path, default=Path("results/real-errors/test/checker.json"))
    parser.add_argument("--trials", type=int, default=500, help="for each pair of systems; default: 500")
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
