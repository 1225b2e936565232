"""Makes the rows that teach a model to mark a source's facts, and to say whether a summary has each."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from biomtdnn.checking.analysis import TextAnalyser, open_analyser
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.findings import MAJOR
from biomtdnn.checking.omissions.coverage import SummaryIndex, read_wordings
from biomtdnn.checking.omissions.heads import FACT, KINDS, OPENING
from biomtdnn.checking.omissions.stretches import SourceWords, runs_of
from biomtdnn.checking.statements import read_summary
from biomtdnn.checking.training_data.deletions import with_deletions
from biomtdnn.checking.training_data.labelled_facts import StatedFact, stated_in_note, stated_in_transcript
from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.data.real_omissions import COVERED, WRONG, LabelledFact, LabelledVisit, read_visits
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder
from biomtdnn.models.omissions_model import FACTS_TASK
from biomtdnn.models.sentence_encoder import SentenceEncoder, open_sentence_encoder
from biomtdnn.text.tokens import word_extents

_OTHER_WORDINGS = 0.3  # the share that is read of a fact's other places, and of a clinician's words for it


def fact_split(task: str, split: str, data: str | Path | None, config: CheckerConfig | None) -> Split:
    """Each visit gives two sources: its transcript, and the clinician's note."""
    if config is None or not config.sentence_encoder:
        raise BiomtdnnError(f"The task {task} needs checker.sentence_encoder.")
    rows: list[Example] = []
    for visit in read_visits(split, data):
        analyser, note = open_analyser(), visit.clinicians_note
        spoken, written = (SourceWords(analyser.read(one), analyser) for one in (visit.transcript, note.text))
        sources = {
            spoken: stated_in_transcript(visit.facts, spoken, analyser),
            written: stated_in_note(visit.facts, note, written, analyser),
        }
        if task != FACTS_TASK:
            encoder = open_sentence_encoder(config.sentence_encoder)
            rows += _coverage_rows(visit, sources, analyser, encoder)
            rows += _planted_rows(visit, sources, analyser, encoder) if split == "train" else ()
            continue
        if len(sources[written]) * 2 < len(written.document.sentences):
            del sources[written]  # most of it was not said, so its facts have no labels
        rows += (
            row for source, stated in sources.items() for row in _marked_rows(visit.facts, source, stated)
        )
    rows += _small_talk() if (task, split) == (FACTS_TASK, "train") else ()
    examples = [replace(row, id=str(number)) for number, row in enumerate(rows, 1)]
    return Split(examples, "facts of the real omissions", fingerprint(examples))


def _small_talk() -> Iterator[Example]:
    """Yield recordings with no fact at all. The labelled visits have none such."""
    analyser, path = open_analyser(), builtin_folder("tasks") / "real-omissions" / "small-talk.txt"
    for text in path.read_text(encoding="utf-8").split("\n\n"):
        yield from _marked_rows([], SourceWords(analyser.read(text), analyser), [])


def _marked_rows(
    facts: list[LabelledFact], source: SourceWords, stated: list[StatedFact]
) -> Iterator[Example]:
    marks = {name: np.zeros(len(source.extents), bool) for name in (FACT, OPENING, MAJOR, *KINDS)}
    seen = set()
    for number, words in stated:
        if number in seen:  # a later place counts by its best run of words, if that tells the fact by itself
            words = max(runs_of(words), key=source.content_words)
            if source.content_words(words) < 2:
                continue
        seen.add(number)
        fact = facts[number]
        marks[FACT][words] = marks[fact.kind][words] = marks[OPENING][words[0]] = True
        marks[MAJOR][words] |= fact.severity == MAJOR
    for example, read, _ in source.stretches():
        extents = np.array(word_extents(example.first))
        targets = {name: extents[own[read]].tolist() for name, own in marks.items()}
        yield replace(example, label="facts" if targets[FACT] else "none", targets=targets)


def _coverage_rows(
    visit: LabelledVisit,
    sources: dict[SourceWords, list[StatedFact]],
    analyser: TextAnalyser,
    encoder: SentenceEncoder,
) -> Iterator[Example]:
    draw, summaries = random.Random(visit.visit), []
    for note in visit.notes:
        if claims := _claims(note.text):
            summaries.append((note, SummaryIndex(claims, analyser, encoder)))
    for source, stated in sources.items():
        clearest = len(visit.facts) if source.document.text is visit.transcript else 0
        wordings = read_wordings(source, [one.words for one in stated], analyser, encoder)
        for note, summary in summaries:
            for place, (one, wording) in enumerate(zip(stated, wordings, strict=True)):
                if place < clearest or draw.random() < _OTHER_WORDINGS:
                    status = note.statuses[one.number]
                    # A fact that a note gets wrong is an error, which the verdicts show.
                    yield replace(summary.row(wording), label=COVERED if status == WRONG else status)


def _planted_rows(
    visit: LabelledVisit,
    sources: dict[SourceWords, list[StatedFact]],
    analyser: TextAnalyser,
    encoder: SentenceEncoder,
) -> Iterator[Example]:
    _, written = sources
    text, statuses = with_deletions(visit, written, analyser, random.Random(visit.visit))
    if claims := _claims(text):
        summary = SummaryIndex(claims, analyser, encoder)
        for source, stated in sources.items():
            known = [one for one in stated[: len(visit.facts)] if one.number in statuses]
            wordings = read_wordings(source, [one.words for one in known], analyser, encoder)
            for one, wording in zip(known, wordings, strict=True):
                yield replace(summary.row(wording), label=statuses[one.number])


def _claims(note: str) -> list[str]:
    return [one.text for one in read_summary(note, may_be_empty=True) if not one.no_claim]
