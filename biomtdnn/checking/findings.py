"""What the checker returns, how a statement's claims make its verdict, and the one rule for a flag."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from biomtdnn.data.task_types.prediction import Span

SUPPORTED, CONTRADICTED, NOT_STATED = "supported", "contradicted", "not stated"
NLI_LABELS = {SUPPORTED: "entailment", CONTRADICTED: "contradiction", NOT_STATED: "neutral"}
VERDICTS = {label: verdict for verdict, label in NLI_LABELS.items()} | {"not_entailment": NOT_STATED}
MAJOR, MINOR = "major", "minor"
FLAG_BELOW = 0.5


class Location(NamedTuple):
    """Words of the source as users are shown them, with offsets in their own text of the note."""

    start: int
    end: int
    text: str
    note: str | None


@dataclass(frozen=True)
class Evidence:
    """A passage of the source that decides a claim, or comes nearest to it, with offsets in characters."""

    label: str
    probability: float
    start: int
    end: int
    text: str
    note: str | None = None  # the id of the Note that the offsets count in


@dataclass(frozen=True)
class Claim:
    """A part of a statement, reworded to stand alone and then judged. Its offsets count in the statement."""

    text: str
    start: int
    end: int
    label: str
    probabilities: dict[str, float]  # by verdict
    evidence: tuple[Evidence, ...]
    mismatch: str | None = None  # the name of the comparison in code that decided, if one did
    reason: str = ""
    spans: tuple[Span, ...] = ()  # the doubted words, in the statement
    severity: str | None = None


@dataclass(frozen=True)
class Verdict:
    """The checker's answer on one statement: whether the source supports it, why, and by which passages."""

    statement: str
    label: str | None  # None if the model abstains, or if it is not `checked`
    conflicting: bool
    evidence: tuple[Evidence, ...]  # the deciding passage first
    truncated: bool = False
    probabilities: dict[str, float] = field(default_factory=dict)  # by verdict
    claims: tuple[Claim, ...] = ()
    flagged: bool = True
    reason: str = ""
    start: int | None = None  # in the summary; None for a statement that was given in a list
    end: int | None = None
    section: str | None = None
    spans: tuple[Span, ...] = ()  # the doubted words of a flagged statement, labelled with the kind of error
    severity: str | None = None  # major if a flagged error could change care, and else minor
    checked: bool = True  # False for text that claims nothing about the patient, such as a signature

    @classmethod
    def not_checked(cls, statement: str, reason: str) -> "Verdict":
        return cls(statement, None, False, (), flagged=False, reason=f"Not checked. {reason}", checked=False)

    @property
    def support(self) -> float:
        """The least support of any claim, which a contradicted claim beside it may hide in the verdict.

        Text that is not checked has 1, so that it is never a summary's weakest sentence.
        """
        return min((claim.probabilities[SUPPORTED] for claim in self.claims), default=1.0)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as it is in JSON, with its `support`, which is None if it is not checked."""
        return _with_lists(asdict(self)) | {"support": self.support if self.checked else None}

    def with_flag(self, flag_below: float) -> "Verdict":
        """Flag the statement if its support is at most `flag_below`, or a person must read it in any case."""
        if not self.checked:
            return self
        is_doubtful = self.label is None or self.conflicting or self.truncated
        flagged = is_doubtful or self.support <= flag_below
        failing = [claim for claim in self.claims if flagged and claim.label != SUPPORTED]
        severity = next((one for one in (MAJOR, MINOR) if any(c.severity == one for c in failing)), None)
        spans = _apart(span for claim in failing for span in claim.spans)
        return replace(self, flagged=flagged, reason=self._reason(flagged), spans=spans, severity=severity)

    def _reason(self, flagged: bool) -> str:
        if self.truncated:
            return "This is too long to be read whole beside its evidence."
        if self.conflicting:
            return "The source both affirms and denies this."
        if self.label is None:
            return "The model is not sure enough to give a verdict."
        if self.label == SUPPORTED:
            return "The source supports this only weakly." if flagged else "The source supports this."
        deciding = _deciding(self.claims)[0]
        needs_part = len(self.claims) > 1 and (deciding.mismatch or not deciding.spans)
        return deciding.reason + (f" It is about this part: {deciding.text}" if needs_part else "")


@dataclass(frozen=True)
class Omission:
    """A fact that a summary leaves out, by the few words or turns of the source that state it."""

    text: str
    start: int
    end: int
    note: str | None  # the id of the Note that the offsets count in
    kind: str
    severity: str
    probability: float  # that this is an important fact, and that the summary lacks it
    partly: bool = False  # the summary has the fact, but lacks a detail such as the dose


@dataclass(frozen=True)
class Completeness:
    """How much of its source a summary keeps."""

    omissions: tuple[Omission, ...] = ()  # the most harmful first
    coverage: float | None = None  # None if nothing looked for omissions
    problem: str | None = None  # why the summary fails as a whole, such as that it is empty


@dataclass(frozen=True)
class Review:
    """The checker's findings on a whole summary, with the model that made them."""

    verdicts: tuple[Verdict, ...]
    omissions: tuple[Omission, ...]  # the facts that the summary leaves out; empty if `coverage` is None
    faithfulness: float  # the share of checked sentences that are not flagged; 0 if none was checked
    coverage: float | None  # the share of important facts kept; None if the model cannot look for them
    passed: bool
    model: dict[str, Any]  # its name and fingerprints
    problem: str | None = None  # why the summary fails as a whole, such as that it is empty
    missing_notes: tuple[str, ...] = ()  # a sentence on each part of a pasted export that could not be read

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], model: dict[str, Any], kept: Completeness) -> "Review":
        flags = [verdict.flagged for verdict in verdicts if verdict.checked]
        faithfulness = flags.count(False) / max(len(flags), 1)
        passed = faithfulness == 1 and not kept.problem and all(o.severity != MAJOR for o in kept.omissions)
        return cls(tuple(verdicts), kept.omissions, faithfulness, kept.coverage, passed, model, kept.problem)

    def to_dict(self) -> dict[str, Any]:
        """Return the review as it is in JSON."""
        return _with_lists(asdict(self)) | {"verdicts": [verdict.to_dict() for verdict in self.verdicts]}

    def _repr_html_(self) -> str:
        rows = [("Flag", "Sentence", "Reason", "Evidence")]
        for one in self.verdicts:
            evidence = one.evidence[0].text if one.evidence else ""
            rows.append(("\u2691" * one.flagged, one.statement, one.reason, evidence))
        for gone in self.omissions:
            rows.append(("\u2691" * (gone.severity == MAJOR), "", f"Left out: {gone.kind}.", gone.text))
        cells = ("".join(f'<td style="text-align:left">{html.escape(c)}</td>' for c in row) for row in rows)
        flags = [one.flagged for one in self.verdicts if one.checked]
        title = f"{sum(flags)} of {len(flags)} sentences flagged. {self.problem or ''}".strip()
        # The classes keep a notebook from setting the text between two dollar signs as a formula.
        opening = f'<table class="tex2jax_ignore mathjax_ignore"><caption>{title}</caption>'
        return opening + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | tuple) else value


def label_of(probabilities: Mapping[str, float]) -> str:
    """Call a claim supported only if that is likelier than both other verdicts together."""
    if probabilities[SUPPORTED] > 0.5:
        return SUPPORTED
    return max((NOT_STATED, CONTRADICTED), key=probabilities.__getitem__)


def join_claims(statement: str, claims: Sequence[Claim], truncated: bool, abstain_below: float) -> Verdict:
    """A statement is contradicted if any claim is, and supported only if every claim is."""
    deciding = _deciding(claims)
    label, probabilities = deciding[0].label, dict(deciding[0].probabilities)
    opposed = [claim for claim in claims if len({item.label for item in claim.evidence}) > 1]
    evidence: dict[tuple[object, ...], Evidence] = {}
    for item in (item for claim in (*deciding, *opposed) for item in claim.evidence):
        evidence.setdefault((item.note, item.start, item.text, item.label), item)
    shown = label if probabilities[label] >= abstain_below else None
    found = (bool(opposed), tuple(evidence.values()), truncated, probabilities, tuple(claims))
    return Verdict(statement, shown, *found).with_flag(FLAG_BELOW)


def _apart(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Put spans in order. Claims share words, so of two that overlap only the more doubted one stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: -span.probability):
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return tuple(sorted(kept, key=lambda span: span.start))


def _deciding(claims: Sequence[Claim]) -> list[Claim]:
    """List the claims with the worst label, the weakest first."""
    label = min((claim.label for claim in claims), key=(CONTRADICTED, NOT_STATED, SUPPORTED).index)
    return sorted((one for one in claims if one.label == label), key=lambda one: one.probabilities[SUPPORTED])
