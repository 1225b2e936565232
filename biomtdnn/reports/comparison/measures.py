"""Turns pairs of summaries into the changes that a comparison reports."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from biomtdnn.reports.comparison.changes import FEWEST_SOURCES, RateChange, Sources, as_family
from biomtdnn.reports.comparison.stored import CountedSummary

Pair = tuple[CountedSummary, CountedSummary]
OTHER_SECTIONS = "other sections"
_MOST_SECTIONS = 30
_EITHER = (False, True)


class PairedSummaries:
    """Summaries of the same sources, from review A and review B. `is_detailed` unless one is in format 1."""

    def __init__(self, pairs: Sequence[Pair], is_detailed: bool = True) -> None:
        self._pairs, self._is_detailed = pairs, is_detailed
        self.source_names = [a.source or b.source or a.id for a, b in pairs]
        self._sources = Sources(self.source_names)
        self._sentences = self._counts(lambda one: one.sentences.total())
        self._flags = self._counts(lambda one: one.flags.total())
        self._summaries = np.ones_like(self._sentences)
        # Omissions count only where both reviews looked for them.
        self._covered = self._summaries * self._counts(lambda one: one.coverage is not None).min(1)[:, None]

    def _counts(self, count: Callable[[CountedSummary], Any]) -> np.ndarray:
        return np.array([[count(one) for one in pair] for pair in self._pairs], float)

    def overall(self) -> dict[str, RateChange]:
        change, counts, covered = self._sources.change, self._counts, self._covered
        found = {
            "flagged_share": change(self._flags, self._sentences),
            "flags": change(self._flags, self._summaries),
            "sentences": change(self._sentences, self._summaries),
        }
        if self._is_detailed:
            found |= {
                "major_flags": change(counts(lambda one: one.major_flags), self._summaries),
                "omissions": change(counts(lambda one: one.omissions.total()) * covered, covered),
                "major_omissions": change(counts(lambda one: one.major_omissions) * covered, covered),
                "coverage": change(counts(lambda one: one.coverage or 0) * covered, covered, is_count=False),
            }
        if (problems := counts(lambda one: one.has_problem)).any():
            found["problem_share"] = change(problems, self._summaries)
        return {name: one for name, one in found.items() if one}

    def corrected(self) -> dict[str, RateChange | None]:
        """Correct the rates that have any labels. One whose labels are too few is None."""
        sentences = np.stack([self._sentences - self._flags, self._flags], -1)
        judged = self._counts(lambda one: [[one.judged[flag, so] for so in _EITHER] for flag in _EITHER])
        summaries = np.stack([(self._sentences > 0) & (self._flags == 0), self._flags > 0], -1).astype(float)
        labels = self._counts(lambda one: [one.is_faithful is so for so in _EITHER])
        levels = {
            "false_sentence_share": (sentences, judged),
            "false_summary_share": (summaries, summaries[..., None] * labels[:, :, None]),
        }
        return {name: self._sources.corrected(*counts) for name, counts in levels.items() if counts[1].any()}

    def breakdowns(self) -> dict[str, dict[str, RateChange]]:
        if not self._is_detailed:
            return {}
        kinds = self._by_kind(lambda one: one.flag_kinds, self._sentences)
        return {
            "flags_by_kind": {kind: change.of_share() for kind, change in kinds.items()},
            "flags_by_section": {name: change.of_share() for name, change in self._by_section().items()},
            "omissions_by_kind": self._by_kind(lambda one: one.omissions, self._covered),
        }

    def _by_kind(
        self, kinds: Callable[[CountedSummary], Counter[str]], among: np.ndarray
    ) -> dict[str, RateChange]:
        def change(kind: str) -> RateChange | None:
            return self._sources.change(self._counts(lambda one: kinds(one)[kind]) * (among > 0), among)

        totals = Counter(kind for pair in self._pairs for one in pair for kind in kinds(one).elements())
        return as_family({kind: change(kind) for kind, _ in totals.most_common()})

    def _by_section(self) -> dict[str, RateChange]:
        """Give a line to each section that both systems often write, and one to all the others."""

        def counts(section: str) -> np.ndarray:
            return self._counts(lambda one: [one.flags[section], one.sentences[section]])

        a, b = (Counter(name for pair in self._pairs for name in pair[side].sentences) for side in (0, 1))
        common = [name for name, count in (a & b).most_common(_MOST_SECTIONS) if count >= FEWEST_SOURCES]
        by_section = {name: counts(name) for name in common}
        rest = np.stack([self._flags, self._sentences], -1) - sum(by_section.values())
        by_section[OTHER_SECTIONS] = by_section.get(OTHER_SECTIONS, 0) + rest
        changes = {name: self._sources.change(own[..., 0], own[..., 1]) for name, own in by_section.items()}
        return as_family(changes)

    def moved(self) -> tuple[list[dict[str, Any]], int]:
        """List the summaries that got worse, the worst first, and count those that got better."""
        worse, better = [], 0
        for pair, (is_covered, _) in zip(self._pairs, self._covered, strict=True):
            a, b = (self._faults(one, bool(is_covered)) for one in pair)
            rise = tuple(_harm(b) - _harm(a))
            better += rise < (0, 0, 0)
            if rise > (0, 0, 0):
                worse.append((rise, {"id": pair[0].id, "a": a, "b": b}))
        return [entry for _, entry in sorted(worse, key=lambda one: one[0], reverse=True)], int(better)

    def _faults(self, summary: CountedSummary, is_covered: bool) -> dict[str, int | None]:
        return {
            "problem": summary.has_problem,
            "flags": summary.flags.total(),
            "major_flags": summary.major_flags if self._is_detailed else None,
            "omissions": summary.omissions.total() if is_covered else None,
            "major_omissions": summary.major_omissions if is_covered else None,
        }


def _harm(faults: dict[str, int | None]) -> np.ndarray:
    """Failing as a whole counts first, then major findings, and then all findings."""
    ranks = (("problem",), ("major_flags", "major_omissions"), ("flags", "omissions"))
    return np.array([sum(faults[name] or 0 for name in names) for names in ranks])
