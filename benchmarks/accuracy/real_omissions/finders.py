"""The systems that list a note's omissions: the checker's own finder, and two baselines."""

from collections.abc import Callable
from functools import lru_cache

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.findings import Omission
from biomtdnn.checking.mentions import NoteMentions, is_unasserted

Finder = Callable[[str, str], list[Omission]]  # takes a transcript and a note


def own_finder(checker: Checker) -> Finder:
    read = lru_cache(maxsize=1)(checker.read)

    def find(transcript: str, note: str) -> list[Omission]:
        statements = checker.statements(note, may_be_empty=True)
        return list(checker.completeness(read(transcript), statements).omissions)

    return find


def missing_concepts(checker: Checker) -> Finder:
    """List each term that the transcript affirms or denies, once, if the note names it in no form."""
    analyser = checker.read("Fever.").analyser
    read = lru_cache(maxsize=2)(analyser.read)

    def find(transcript: str, note: str) -> list[Omission]:
        terms = {one.stems: one for one in reversed(read(transcript).terms) if not is_unasserted(one)}
        mentions = NoteMentions(read(note))
        lacking = (one.term for one in terms.values() if not mentions.of(one))
        return [Omission("", one.start, one.end, None, "", "", 1) for one in lacking]

    return find


def swapped_verify(checker: Checker) -> Finder:
    """List each exchange of the transcript that the note does not support."""

    def find(transcript: str, note: str) -> list[Omission]:
        passages = checker.read(transcript).index.passages
        verdicts = checker.verify(note, [passage.text for passage in passages])
        return [
            Omission("", passage.start, passage.end, None, "", "", 1 - verdict.support)
            for passage, verdict in zip(passages, verdicts, strict=True)
            if verdict.flagged
        ]

    return find


FINDERS = {"checker": own_finder, "concepts": missing_concepts, "swapped": swapped_verify}
