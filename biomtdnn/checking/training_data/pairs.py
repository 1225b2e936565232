"""Makes the pairs that a note checker trains on, with evidence gathered exactly as `verify` gathers it."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from biomtdnn.checking.analysis import TextAnalyser, open_analyser
from biomtdnn.checking.evidence.windows import NoteEvidence, Window
from biomtdnn.checking.findings import NLI_LABELS
from biomtdnn.checking.training_data.changes import changed_claims
from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint, load_split
from biomtdnn.data.note_statements import NoteStatement, read_statements
from biomtdnn.data.tasks import load_task

# For each faithful claim, the chance of a copy with one fact changed, and of one without its evidence.
_CHANGED, _EMPTIED = 0.4, 0.25
_MOST_WORDS_LEFT = 0.4  # of a claim's, in a window that counts as having lost its evidence
_REPLAYED = 900  # single-sentence pairs, so that `predict` keeps what the earlier stage taught


def claim_split(split: str, data: str | Path | None) -> Split:
    """Turn a split's statements into labelled claims. Only the train split gets generated ones too."""
    rng, pairs = random.Random(0), list[Example]()
    for _, group in itertools.groupby(read_statements(split, data), lambda row: row.note_id):
        rows, analyser = list(group), open_analyser()
        note = NoteEvidence(rows[0].note, analyser)
        for row in rows:
            for window in note.windows(row.statement):
                if label := _label(row, window, is_training=split == "train"):
                    pairs.append(replace(window.example, label=label))
                if split == "train" and label == "entailment" and row.wrong is None:
                    pairs += _generated(row, window, note, analyser, rng)
    if split == "train":
        pairs += rng.sample(load_split(load_task("clinical-sample"), "train").examples, _REPLAYED)
    examples = [replace(pair, id=str(number)) for number, pair in enumerate(pairs, 1)]
    return Split(examples, "claims of the note statements", fingerprint(examples))


def _label(row: NoteStatement, window: Window, is_training: bool) -> str | None:
    """Give a claim's label, or None if it is in doubt."""
    found = [
        any(one.start < end and start < one.end for one in window.passages) for start, end in row.evidence
    ]
    claim = window.claim
    if row.wrong and claim.start < row.wrong[1] and row.wrong[0] < claim.end:
        return NLI_LABELS[row.label] if any(found) or not is_training else "neutral"
    if row.wrong and row.statement[slice(*row.wrong)].lower() in claim.text.lower():
        return None  # the wrong words are among those that it shares, which may or may not make it false
    # To call a claim supported when the search missed its evidence would teach the model to guess.
    is_missed = not any(found) or (len(claim.text) == len(row.statement) and 2 * sum(found) < len(found))
    return None if is_training and is_missed else "entailment"


def _generated(
    row: NoteStatement, window: Window, note: NoteEvidence, analyser: TextAnalyser, rng: random.Random
) -> Iterator[Example]:
    if rng.random() < _CHANGED and (changes := list(changed_claims(window, row.note, analyser, rng))):
        text, label = rng.choice(changes)
        yield replace(note.window(window.claim._replace(text=text), text).example, label=label)
    if rng.random() < _EMPTIED:
        emptied = note.window(window.claim, row.statement, hidden=row.evidence).example
        words, left = set(analyser.stems(window.claim.text)), set(analyser.stems(emptied.first))
        found = [word for word in words if word in left or left & analyser.related.get(word, set())]
        if emptied.first and len(found) <= _MOST_WORDS_LEFT * len(words):  # notes often say a thing twice
            yield replace(emptied, label="neutral")
