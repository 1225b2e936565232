"""Puts the statements that a user has judged through the checker once, and finds what each can teach it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice

import numpy as np
from tqdm import tqdm

from biomtdnn.checking.batch.rows import GROUP, gather_row
from biomtdnn.checking.checker import NOT_ASKED, Checker, Gathered
from biomtdnn.checking.config import Correction
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import NLI_LABELS, NOT_STATED, SUPPORTED, VERDICTS, Verdict, join_claims
from biomtdnn.checking.readers.corrected import corrected
from biomtdnn.checking.readers.further_heads import error_log_odds, with_log_odds
from biomtdnn.checking.readers.nli import verifying_head
from biomtdnn.checking.readers.reader import ClaimAnswer
from biomtdnn.data.judged import PointedPassage
from biomtdnn.data.labelled_rows import LabelledRows
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec

_SURELY_SUPPORTED = -6.0  # in log-odds of an error
_NO_SUPPORT = 0.1  # a claim with less support is not taken to be in its evidence, whatever words they share
_LEAST_SHARED = 0.5  # of a doubted claim's content words, that its evidence must hold


def can_check(engine: Engine, head: HeadSpec) -> bool:
    try:
        return verifying_head([head], None) is head and not engine.manifest.hypothesis_only
    except BiomtdnnError:
        return False


def verdict_labels(head: HeadSpec) -> dict[str, str]:
    """Give the head's label for each verdict, by both of its names. A head for other work has none."""
    other = [label for label in head.labels if VERDICTS.get(label, NOT_STATED) == NOT_STATED]
    return {
        name: label if label in head.labels else other[0]
        for verdict, label in NLI_LABELS.items()
        for name in (verdict, label)
        if "entailment" in head.labels and (label in head.labels or other)
    }


@dataclass(frozen=True)
class JudgedRow:
    """What a correction is fitted to: a user's verdict on a row, and the checker's answer on its claims."""

    is_false: bool
    group: str
    flagged: bool
    stays_flagged: bool  # whatever the model says, as after a comparison in code
    odds: np.ndarray  # [claims] the log-odds of an error
    vectors: np.ndarray  # [claims, width]; of no width if the model has no adapter
    lesson: tuple[float, np.ndarray] | None  # the odds and vector that weights may learn from, if any
    is_read_again: bool = False  # the lesson is from the passages that the user pointed at


class CheckedRows:
    """A user's rows with the checker's answers, from which any correction's verdicts follow cheaply."""

    def __init__(self, checker: Checker, rows: LabelledRows) -> None:
        self._checker, self._gathered = checker, list(_gathered(checker, rows))
        self._answers: list[list[ClaimAnswer]] = []
        with tqdm(total=len(self._gathered), unit=" rows", disable=None) as bar:
            for some in batched(map(_windows, self._gathered), GROUP):
                answers = iter(checker.reader.answer(list(chain(*some))))
                self._answers += [list(islice(answers, len(own))) for own in some]
                bar.update(len(some))
        self.before = [self._verdict(number, own) for number, own in enumerate(self._answers)]
        self.judged = [
            self._judged(number, one.label != NLI_LABELS[SUPPORTED], str(one.group), rows.pointed[number])
            for number, one in enumerate(rows.examples)
        ]

    def after(self, number: int, correction: Correction | None) -> Verdict:
        """Give the verdict that a model with this correction would give on a row."""
        if correction is None:
            return self.before[number]
        return self._verdict(number, [corrected(one, correction) for one in self._answers[number]])

    def weakest(self, number: int) -> Window:
        """Give the row's least supported claim, with its evidence."""
        return _windows(self._gathered[number])[int(self._deciding_odds(number).argmax())]

    def _deciding_odds(self, number: int) -> np.ndarray:
        """Give each claim's log-odds of an error. One that code has borne out is beyond any correction."""
        odds, claims = _odds(self._answers[number]), self.before[number].claims
        is_settled = [
            not window.needs_reader or (own >= 0 and claim.label == SUPPORTED)
            for window, own, claim in zip(_windows(self._gathered[number]), odds, claims, strict=True)
        ]
        return np.where(is_settled, _SURELY_SUPPORTED, odds)

    def _verdict(self, number: int, answers: Sequence[ClaimAnswer]) -> Verdict:
        """A row's sentences count as one."""
        pairs = zip(_windows(self._gathered[number]), answers, strict=True)
        left = (answer if window.needs_reader else NOT_ASKED for window, answer in pairs)
        own = [
            self._checker.verdict(statement, windows, list(islice(left, len(windows))))
            for statement, windows in self._gathered[number]
        ]
        whole = join_claims("", [claim for one in own for claim in one.claims], False, 0)
        return replace(whole, flagged=any(one.flagged for one in own))

    def _judged(
        self, number: int, is_false: bool, group: str, pointed: Sequence[PointedPassage]
    ) -> JudgedRow:
        answers, flagged = self._answers[number], self.before[number].flagged
        trusting = [with_log_odds(one, _SURELY_SUPPORTED) for one in answers]
        stays_flagged = flagged and self._verdict(number, trusting).flagged
        odds, vectors = self._deciding_odds(number), np.stack([one.vector for one in answers])
        # The weakest claim decides the flag. A false statement's other claims may be true or not.
        window, answer, is_read_again = self.weakest(number), answers[int(odds.argmax())], False
        if not is_false and (widened := _with_passages(window, pointed)):
            [answer], is_read_again = self._checker.reader.answer([widened]), True
        teaches = not answer.truncated and (is_false or bool(pointed) or _seems_to_hold(window, answer))
        lesson = (float(_odds([answer])[0]), answer.vector) if teaches else None
        return JudgedRow(is_false, group, flagged, stays_flagged, odds, vectors, lesson, is_read_again)


def _gathered(checker: Checker, rows: LabelledRows) -> Iterator[list[Gathered]]:
    read = cache(checker.read)
    for row in rows.summaries:
        try:
            gathered = gather_row(checker, read, row)
        except BiomtdnnError as error:
            raise BiomtdnnError(f"{rows.source}, row {row.number}: {error}") from None
        # A user who gives a verdict on text that seemed to claim nothing has found a claim in it.
        yield [one for one in gathered if one.windows] or [
            Gathered(one, read(row.source).windows(one.text, one.previous)) for one, _ in gathered
        ]


def _windows(row: list[Gathered]) -> list[Window]:
    return [window for one in row for window in one.windows]


def _odds(answers: Sequence[ClaimAnswer]) -> np.ndarray:
    return np.array([error_log_odds(one.probabilities[SUPPORTED]) for one in answers])


def _with_passages(window: Window, pointed: Sequence[PointedPassage]) -> Window | None:
    """Put the passages that a user pointed at first in a claim's evidence. Give None if it has them all."""
    passages = window.note.index.passages if pointed else []
    places = {passage: window.note.locate(passage.start, passage.end) for passage in passages}
    meant = [
        passage
        for passage, place in places.items()
        if any(
            one.note in (None, place.note) and one.start < place.end and place.start < one.end
            for one in pointed
        )
    ]
    if set(meant) <= set(window.passages):
        return None
    return window.narrowed(list(dict.fromkeys([*meant, *window.passages])))


def _seems_to_hold(window: Window, answer: ClaimAnswer) -> bool:
    """Guess whether the gathered passages say what a faithful claim does, or the search missed it."""
    support = answer.probabilities[SUPPORTED]
    if not window.cited or support < _NO_SUPPORT:
        return False
    return support > 0.5 or window.note.index.share_held(window.read, window.passages) >= _LEAST_SHARED
