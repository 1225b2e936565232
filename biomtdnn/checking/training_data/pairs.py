"""Makes the pairs that a note checker trains on, with evidence gathered exactly as `verify` gathers it."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.claims import ClaimText
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.training_data.planted import planted_claims
from biomtdnn.checking.training_data.real import real_claims, unlabelled_claims
from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint, load_split
from biomtdnn.data.task_spec import UNLABELLED
from biomtdnn.data.tasks import load_task

_PLAIN_PAIRS = 900  # as they are, so that `predict` works too
_UNLABELLED = 400


def claim_split(
    split: str, data: str | Path | None, config: CheckerConfig | None = None, with_real: bool = False
) -> Split:
    """Give the claims with planted errors and, if they are asked for, those with real ones."""

    def read(note: str) -> NoteEvidence:
        return NoteEvidence(note, open_analyser(), config)

    groups: dict[str, Iterable[Example]] = {}
    if split == UNLABELLED:
        groups[UNLABELLED] = unlabelled_claims(_UNLABELLED, data, read)
    else:
        groups["real"] = real_claims(split, data, read) if with_real else ()
        groups["planted"] = planted_claims(split, data, read)
        groups["clinical"] = _clinical_pairs(read) if split == "train" else ()
    examples = [
        replace(pair, id=f"{name}-{n}") for name, own in groups.items() for n, pair in enumerate(own, 1)
    ]
    source = "claims of the note statements" + " and the real errors" * with_real
    return Split(examples, source, fingerprint(examples))


def _clinical_pairs(read: Callable[[str], NoteEvidence]) -> Iterator[Example]:
    """Yield the clinical sample with each premise read as a note. It teaches inference from values."""
    sample = load_split(load_task("clinical-sample"), "train").examples
    premise, note = None, None
    for pair in sample:
        if note is None or pair.first != premise:
            premise, note = pair.first, read(pair.first)
        claim = pair.second or ""
        yield replace(note.window(ClaimText(claim, 0, len(claim)), claim).example, label=pair.label)
    yield from random.Random(0).sample(sample, _PLAIN_PAIRS)
