"""What `verify` returns, and how the answers on a statement's claims make its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

SUPPORTED, CONTRADICTED, NOT_STATED = "supported", "contradicted", "not stated"


@dataclass(frozen=True)
class Evidence:
    """`text` is the note from `start` to `end`, in characters."""

    label: str  # supported or contradicted
    probability: float
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Claim:
    """A part of a statement, worded to stand alone. It is the statement from `start` to `end`."""

    text: str
    start: int
    end: int
    label: str
    probabilities: dict[str, float]  # by verdict
    evidence: tuple[Evidence, ...]
    mismatch: str | None = None  # quantity, side or assertion, if a comparison in code decided


@dataclass(frozen=True)
class Verdict:
    """`evidence` has the deciding passage first. `label` is None if the model abstains."""

    statement: str
    label: str | None
    conflicting: bool
    evidence: tuple[Evidence, ...]
    truncated: bool = False
    probabilities: dict[str, float] = field(default_factory=dict)  # by verdict
    claims: tuple[Claim, ...] = ()


def label_of(probabilities: Mapping[str, float]) -> str:
    """Call a claim supported only if that is likelier than both other verdicts together."""
    if probabilities[SUPPORTED] > 0.5:
        return SUPPORTED
    return max((NOT_STATED, CONTRADICTED), key=probabilities.__getitem__)


def join_claims(statement: str, claims: Sequence[Claim], truncated: bool, abstain_below: float) -> Verdict:
    """A statement is contradicted if any claim is, and supported only if every claim is."""
    label = min((claim.label for claim in claims), key=(CONTRADICTED, NOT_STATED, SUPPORTED).index)
    deciding = sorted(
        (c for c in claims if c.label == label), key=lambda claim: claim.probabilities[SUPPORTED]
    )
    probabilities = dict(deciding[0].probabilities)  # a statement is as sound as its weakest claim
    opposed = [claim for claim in claims if len({item.label for item in claim.evidence}) > 1]
    evidence: dict[tuple[int, int, str], Evidence] = {}
    for item in (item for claim in (*deciding, *opposed) for item in claim.evidence):
        evidence.setdefault((item.start, item.end, item.label), item)
    shown = label if probabilities[label] >= abstain_below else None
    return Verdict(
        statement, shown, bool(opposed), tuple(evidence.values()), truncated, probabilities, tuple(claims)
    )
