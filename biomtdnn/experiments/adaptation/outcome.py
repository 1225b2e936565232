"""What one call of adapt has fitted and measured, for its report."""

from dataclasses import dataclass

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.labelled_rows import LabelledRows
from biomtdnn.experiments.adaptation.ladder import Choice
from biomtdnn.experiments.adaptation.omissions import OmissionShift
from biomtdnn.models.specs import HeadSpec


@dataclass(frozen=True)
class Change:
    """Log-probabilities for some rows: from the model as it was, and from one that never saw those rows."""

    name: str
    examples: Examples
    before: np.ndarray
    after: np.ndarray
    flagged: np.ndarray | None = None  # [2, rows]: before and after, if the whole checker answered


@dataclass(frozen=True)
class FittedFlags:
    """The correction of a checker's flags, with the rows whose gathered evidence could not teach it."""

    choice: Choice
    read_again: int  # rows that were read with the passages that the user pointed at
    left_out: list[str]  # the ids of the rows that no weights learnt from


@dataclass(frozen=True)
class Adaptation:
    """The result of training a head, or of correcting a checker. Each fills the fields that it has."""

    head: HeadSpec
    rows: LabelledRows
    warnings: list[str]
    own: Change | None = None  # None if only omissions were fitted
    folds: int = 0  # 1 if one part was held out
    earlier: Change | None = None
    replayed: int = 0  # earlier rows that the final model trained on
    flags: FittedFlags | None = None
    omissions: OmissionShift | None = None
