"""Checks statements against a note of any length: find the likely sentences, and ask the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.verify.passages import halves, joined, within_limit
from biomtdnn.inference.verify.retrieval import SentenceIndex
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.cues import NEGATION
from biomtdnn.text.document import MAX_TEXT, Document
from biomtdnn.text.parts import Passage
from biomtdnn.text.rule_set import TextRules

MAX_STATEMENT = 2_000  # characters
VERDICTS = {"entailment": "supported", "contradiction": "contradicted"}
NOT_STATED = "not stated"

_SHORTEST_CUT = 120  # characters; halving further would leave a passage no meaning
_CHUNK = 64  # statements at a time
_EVEN = 0.05  # added to relevance, so that probability decides among passages with no word in common


@dataclass(frozen=True)
class Evidence:
    """`text` is the note from `start` to `end`, in characters."""

    label: str  # supported or contradicted
    probability: float
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Verdict:
    """`evidence` has the deciding passage first. `label` is None if the model abstains."""

    statement: str
    label: str | None
    conflicting: bool
    evidence: tuple[Evidence, ...]
    truncated: bool = False


@dataclass(frozen=True)
class Search:
    """Which sentences are read, and believed. Chosen on dev data by scripts/eval_verify.py --tune."""

    sentences: int = 4
    neighbours: bool = True  # read the best match with the sentence before it, and with the one after
    # Below this a passage is unrelated. A model finds false contradictions there, but may know a synonym.
    least_relevance: float = 0.05


_CHOSEN = Search()


@dataclass(frozen=True)
class _Candidate:
    statement: int
    passage: Passage
    relevance: float
    joined: bool = False  # two sentences


@dataclass(frozen=True)
class _Answer:
    candidate: _Candidate
    label: str
    probability: float
    truncated: bool


class Verifier:
    def __init__(self, engine: Engine, head: HeadSpec, note: str, rules: TextRules | None = None) -> None:
        if engine.manifest.hypothesis_only:
            raise BiomtdnnError("This model never reads the premise, so it cannot check against a note.")
        if len(note) > MAX_TEXT:
            raise BiomtdnnError(f"The note has over {MAX_TEXT:,} characters. Split it.")
        self._engine, self._head, self._note = engine, head, note
        passages = Document.parse(note, rules).passages()
        self._sentences = [part for whole in passages for part in within_limit(note, whole)]
        if not self._sentences:
            raise BiomtdnnError("The note has no text.")
        self._index = SentenceIndex([sentence.text for sentence in self._sentences], engine.linking)
        self._summaries = np.array([sentence.summary for sentence in self._sentences])

    def verify(
        self, statements: Sequence[str], abstain_below: float = 0, search: Search = _CHOSEN
    ) -> Iterator[Verdict]:
        for number, statement in enumerate(statements, 1):
            if len(statement) > MAX_STATEMENT:
                raise BiomtdnnError(f"Statement {number} has over {MAX_STATEMENT:,} characters. Split it.")
        for start in range(0, len(statements), _CHUNK):
            chunk = statements[start : start + _CHUNK]
            relevance = self._index.relevance(chunk)
            candidates = [
                item
                for number, row in enumerate(relevance)
                for item in self._candidates(number, row, bool(NEGATION.search(chunk[number])), search)
            ]
            answers: list[list[_Answer]] = [[] for _ in chunk]
            for answer in self._answers(chunk, candidates):
                answers[answer.candidate.statement].append(answer)
            for statement, own in zip(chunk, answers, strict=True):
                yield self._verdict(statement, own, abstain_below, search)

    def _candidates(
        self, statement: int, relevance: np.ndarray, denies: bool, search: Search
    ) -> Iterator[_Candidate]:
        ranked = np.argsort(-relevance, kind="stable")
        # A model takes the later items of a long denial for findings, so only a denial meets it whole.
        ranked = ranked if denies or self._summaries.all() else ranked[~self._summaries[ranked]]
        best = int(ranked[0])
        for place in ranked[: search.sentences].tolist():
            yield _Candidate(statement, self._sentences[place], relevance[place])
        if search.neighbours:
            for place in range(max(best - 1, 0), min(best + 1, len(self._sentences) - 1)):
                both = joined(*self._sentences[place : place + 2])
                if both and (denies or not both.summary):
                    yield _Candidate(statement, both, relevance[best], joined=True)

    def _answers(self, statements: Sequence[str], candidates: list[_Candidate]) -> Iterator[_Answer]:
        """A sentence that does not fit the model's window is read again in halves."""
        while candidates:
            examples = [
                Example(str(item.statement + 1), item.passage.text, statements[item.statement])
                for item in candidates
            ]
            scored, again = self._engine.score(self._head.name, examples), []
            for item, scores, cut in zip(candidates, scored.scores, scored.stats.truncated, strict=True):
                if cut and item.joined:
                    continue
                if cut and len(item.passage.text) > _SHORTEST_CUT:
                    parts = halves(self._note, item.passage)
                    again += [_Candidate(item.statement, half, item.relevance) for half in parts]
                else:
                    label = VERDICTS.get(self._head.labels[scores.argmax()], NOT_STATED)
                    yield _Answer(item, label, float(np.exp(scores.max())), bool(cut))
            candidates = again

    def _verdict(
        self, statement: str, answers: list[_Answer], abstain_below: float, search: Search
    ) -> Verdict:
        stated = [item for item in answers if item.label != NOT_STATED]
        found = [item for item in stated if item.candidate.relevance >= search.least_relevance]
        found = found or [item for item in stated if item.label == "supported"]
        # One sentence is better evidence than two, and two must not hide a conflict between them.
        found.sort(
            key=lambda item: (item.candidate.joined, -item.probability * (item.candidate.relevance + _EVEN))
        )
        evidence: list[Evidence] = []
        for answer in found:
            start, end = answer.candidate.passage.start, answer.candidate.passage.end
            if all(end <= other.start or other.end <= start for other in evidence):
                evidence.append(Evidence(answer.label, answer.probability, start, end, self._note[start:end]))
        label: str | None = NOT_STATED
        if evidence:
            label = evidence[0].label if evidence[0].probability >= abstain_below else None
        conflicting = len({item.label for item in evidence}) > 1
        return Verdict(
            statement, label, conflicting, tuple(evidence), any(item.truncated for item in answers)
        )


def verifying_head(heads: Sequence[HeadSpec], task: str | None) -> HeadSpec:
    """The named head, or the only one that can give all three verdicts."""
    able = {h.name: h for h in heads if h.task_type.reads_pairs and set(h.task_type.outputs) > set(VERDICTS)}
    if not able:
        raise BiomtdnnError(
            "verify needs a head with the labels entailment, contradiction and a third, such as neutral. "
            "This model has none."
        )
    if task is None and len(able) == 1:
        return next(iter(able.values()))
    if not isinstance(task, str) or task not in able:
        raise BiomtdnnError(f"Choose a task to verify with, from: {', '.join(able)}.")
    return able[task]
