"""Lists the important facts of a source, and finds those that a summary leaves out."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, logit

from biomtdnn.checking.config import checker_settings
from biomtdnn.checking.evidence.meanings import RememberingEncoder
from biomtdnn.checking.findings import MAJOR, MINOR, Completeness, Omission
from biomtdnn.checking.omissions.coverage import SummaryIndex, read_wordings
from biomtdnn.checking.omissions.emptiness import NO_CONTENT
from biomtdnn.checking.omissions.heads import KINDS
from biomtdnn.checking.omissions.marking import marked_facts, word_shares
from biomtdnn.checking.omissions.repeats import FactPlace, group_repeats
from biomtdnn.checking.omissions.stretches import SourceWords
from biomtdnn.checking.omissions.synonyms import with_source_names
from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.checking.record.record import Record
from biomtdnn.data.examples import Example
from biomtdnn.data.real_omissions import OMITTED, PARTLY_COVERED
from biomtdnn.features.chunks import batched
from biomtdnn.inference.engines import Engine
from biomtdnn.models.omissions_model import COVERAGE_TASK
from biomtdnn.models.sentence_encoder import open_sentence_encoder
from biomtdnn.text.assertion.cues import NEGATION

LISTED_ABOVE = 0.5
_SHORT_NOTE = 1_500  # characters. A longer written source is summarised to be cut, so only major facts count.
_USUAL_SHARE, _USUAL_FACTS = 0.35, 2  # omitted in training; the facts that this counts for in any summary
_HEADING = 12  # characters before a fact, enough for "Allergies: "
_ROWS_AT_A_TIME = 256

Fact = list[FactPlace]  # every place that states it


class OmissionFinder:
    """Runs a model for omissions. `caution` is added to the log-odds of each, beside the model's own."""

    def __init__(self, engine: Engine, caution: float = 0) -> None:
        self._engine, self._config = engine, checker_settings(engine.manifest)
        self._caution = caution + self._config.caution_for_omissions
        self._encoder = open_sentence_encoder(self._config.sentence_encoder)
        self._labels = engine.manifest.head(COVERAGE_TASK).labels

    def facts(self, record: Record) -> list[Fact]:
        """List a record's facts, which are worked out once for all of its summaries."""
        if self._engine not in record.facts:
            is_short = sum(len(note.document.text) for note in record.notes) <= _SHORT_NOTE
            places = [place for note in record.notes for place in self._places(record, note)]
            record.facts[self._engine] = [
                fact
                for fact in group_repeats(places, self._config.same_fact_above)
                if is_short or self._severity(fact) == MAJOR or any(map(_is_spoken, fact))
            ]
        return record.facts[self._engine]

    def find(self, record: Record, summary: list[str]) -> Completeness:
        """Coverage is the share that is kept, of the facts that are plainly kept or are listed."""
        facts = self.facts(record)
        is_clinical = any(note.read.terms for note in record.notes) or any(
            place.marked.probability > 0.5 for fact in facts for place in fact
        )
        if not (facts and is_clinical):
            return Completeness(coverage=float(bool(summary)), problem=None if is_clinical else NO_CONTENT)
        omitted, partly = self._lacking(record, summary).T
        kinds = [_kind(fact) for fact in facts]
        sure = [max(place.marked.probability for place in fact) for fact in facts]
        lacking = omitted + partly * np.where(np.array(kinds) == "medication", 1, self._config.partly_weight)
        odds = logit(np.clip(lacking * np.sqrt(sure), 1e-6, 1 - 1e-6)) + _thoroughness_shift(omitted, sure)
        probabilities, omissions = expit(odds + self._caution), []
        for number in np.flatnonzero(probabilities > LISTED_ABOVE):
            best = max(facts[number], key=lambda place: (place.note.start, place.marked.probability))
            start, end, text, note = best.note.locate(best.start, best.end)
            found = kinds[number], self._severity(facts[number]), float(probabilities[number])
            omissions.append(Omission(text, start, end, note, *found, bool(partly[number] > omitted[number])))
        omissions.sort(key=lambda one: (one.severity != MAJOR, -one.probability))
        kept = int(np.sum((lacking < 0.5) & (probabilities <= LISTED_ABOVE)))
        return Completeness(tuple(omissions), kept / (kept + len(omissions)) if omissions else 1.0)

    def _places(self, record: Record, note: RecordNote) -> Iterator[FactPlace]:
        source = SourceWords(note.read, record.analyser)
        marked = marked_facts(source, word_shares(self._engine, source), self._config)
        marked = [one for one in marked if not note.is_copied(source.extents[one.words[0], 0])]
        wordings = read_wordings(source, [one.words for one in marked], record.analyser, self._encoder)
        for one, wording in zip(marked, wordings, strict=True):
            yield FactPlace(note, *source.extent_of(one.words), one, wording)

    def _severity(self, fact: Fact) -> str:
        is_denied = any(one.wording.cues["denied in source"].any() for one in fact)
        if _kind(fact) == "allergy" and not (
            is_denied or NEGATION.search(fact[0].wording.read.document.text)
        ):
            return MAJOR
        return MAJOR if max(place.marked.major for place in fact) > self._config.major_above else MINOR

    def _lacking(self, record: Record, summary: list[str]) -> np.ndarray:
        """Give [facts, 2]: the probabilities that each is omitted, and that it is only partly covered."""
        facts = self.facts(record)
        if not summary:
            return np.tile([1.0, 0.0], (len(facts), 1))
        wordings = [place.wording for fact in facts for place in fact]
        summary = with_source_names(summary, [one.read for one in wordings], record.analyser)
        index = SummaryIndex(summary, record.analyser, RememberingEncoder(self._encoder, record.vectors))
        rows = batched(map(index.row, wordings), _ROWS_AT_A_TIME)
        columns = [self._labels.index(label) for label in (OMITTED, PARTLY_COVERED)]
        shares = np.exp(np.vstack([self._scores(record, some) for some in rows]))
        by_fact = np.split(shares[:, columns], np.cumsum([len(fact) for fact in facts])[:-1])
        return np.array([own.mean(0) for own in by_fact])

    def _scores(self, record: Record, rows: list[Example]) -> np.ndarray:
        """Put to the model only the rows that differ from those of the record's earlier summaries."""
        keys = [(_digest(row), self._engine) for row in rows]
        row_of = dict(zip(keys, rows, strict=True))

        def score(new: list[tuple[bytes, Any]]) -> np.ndarray:
            return self._engine.score(COVERAGE_TASK, [row_of[key] for key in new]).scores

        return np.array(record.coverage.each(keys, score))


def open_finder(engine: Engine) -> OmissionFinder | None:
    caution = checker_settings(engine.manifest).caution_for_omissions
    return OmissionFinder(engine.omissions, caution) if engine.omissions else None


def _digest(row: Example) -> bytes:
    """Hash all that the model reads of a row."""
    digest = hashlib.sha256(ascii((row.first, row.second)).encode())
    digest.update(np.array([values for _, values in sorted((row.cues or {}).items())], np.float32).tobytes())
    return digest.digest()


def _thoroughness_shift(omitted: np.ndarray, weights: list[float]) -> float:
    """In a summary that keeps nearly everything else, a doubtful fact is more likely there in other words."""
    share = (omitted @ weights + _USUAL_SHARE * _USUAL_FACTS) / (sum(weights) + _USUAL_FACTS)
    return float(logit(min(share, 0.5)) - logit(_USUAL_SHARE))


def _kind(fact: Fact) -> str:
    kind = KINDS[int(np.argmax(np.sum([place.marked.kinds for place in fact], axis=0)))]
    # Allergies are too rare in the training visits to be learnt. Seasonal ones are a history.
    text = " ".join(one.note.document.text[max(one.start - _HEADING, 0) : one.end] for one in fact).lower()
    return (
        "allergy" if "allergies:" in text or ("allerg" in text and kind in ("medication", "denial")) else kind
    )


def _is_spoken(place: FactPlace) -> bool:
    sentence = place.note.document.sentence_at(place.start)
    return sentence is not None and sentence.speaker is not None
