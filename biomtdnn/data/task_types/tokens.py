"""What the task types that point into a text share. They score each token, in overlapping windows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example, Examples
from biomtdnn.data.tables.rows import Row
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.errors import BiomtdnnError

IGNORED = -100  # the target of a token that has no part in the loss


@dataclass(frozen=True)
class TokenWindow:
    """One stretch of a long text, as the encoder reads it. Each array has a row for each token."""

    offsets: np.ndarray  # [tokens, 2] in the example's first text
    in_text: np.ndarray  # whether the token is of that text
    starts_word: np.ndarray
    anchor: int  # the token that sees the whole window, and stands for "no answer here"


@dataclass(frozen=True)
class TextScores:
    """A head's logits for each token of one example. An array of these replaces [examples, outputs]."""

    text: str
    windows: list[TokenWindow]
    logits: list[np.ndarray]  # [tokens, outputs] for each window


def as_objects(items: Sequence[Any]) -> np.ndarray:
    """Make an array with one object an item, even if the items are arrays of one shape."""
    return np.fromiter(items, dtype=object, count=len(items))


class TokenReader(LabelReader):
    """Reads labels that point into a text, and turns them into a target for each token."""

    def token_targets(self, example: Example, windows: Sequence[TokenWindow]) -> Iterator[np.ndarray]:
        """Give, for each window, what the head's loss takes for each of its tokens."""
        raise NotImplementedError

    def targets(self, examples: Examples) -> np.ndarray:
        return np.zeros(len(examples))  # they wait for the tokenizer


class TokenScorer(Scorer):
    """Scores a head that gives `TextScores`. Its loss is the mean over windows."""

    reader: TokenReader

    def window_loss(self, logits: np.ndarray, targets: np.ndarray) -> float:
        raise NotImplementedError

    def mean_loss(self, examples: Examples, scores: np.ndarray) -> float:
        losses: list[float] = []
        for example, own in zip(examples, scores, strict=True):
            targets = self.reader.token_targets(example, own.windows)
            losses += (self.window_loss(*pair) for pair in zip(own.logits, targets, strict=True))
        return float(np.mean(losses))


class TokenWriter(AnswerWriter):
    """Answers with spans of the text, from `TextScores`."""

    def are_finite(self, scores: np.ndarray) -> bool:
        return all(np.isfinite(logits).all() for own in scores for logits in own.logits)

    def take_outputs(self, scores: np.ndarray, order: list[int]) -> np.ndarray:
        return as_objects([replace(own, logits=[one[:, order] for one in own.logits]) for own in scores])

    def average(self, members: Sequence[np.ndarray]) -> np.ndarray:
        joined = []
        for scores in zip(*members, strict=True):
            if len({tuple(window.offsets.tobytes() for window in own.windows) for own in scores}) > 1:
                raise BiomtdnnError("To join token scores, the models need one tokenizer and one max_length.")
            logits = [np.mean(each, axis=0) for each in zip(*(own.logits for own in scores), strict=True)]
            joined.append(replace(scores[0], logits=logits))
        return as_objects(joined)

    def json_fields(self, prediction: Prediction) -> dict[str, Any]:
        return {"spans": [asdict(span) for span in prediction.spans]}

    def csv_cells(self, prediction: Prediction) -> dict[str, Any]:
        return {"spans": json.dumps(self.json_fields(prediction)["spans"], ensure_ascii=False)}


def checked_offsets(row: Row, start: Any, end: Any, quoted: Any = None) -> tuple[int, int]:
    """Check a span against the row's text, and take any white space off its ends."""
    text = row.text("first", keep_space=True)
    try:
        start, end = int(str(start)), int(str(end))
    except ValueError:
        raise BiomtdnnError(f"{row.where}: each span needs a start and an end, as whole numbers.") from None
    if not (0 <= start < end <= len(text) and text[start:end].strip()):
        raise BiomtdnnError(f"{row.where}: the span from {start} to {end} is empty, or is outside the text.")
    found = text[start:end]
    # PubTator's own files write a space for a quotation mark in a mention.
    if quoted is not None and _letters(str(quoted)) != _letters(found):
        raise BiomtdnnError(
            f"{row.where}: the text from {start} to {end} is not the one that the span quotes. "
            "Offsets count characters from 0, and the end is just past the span."
        )
    return start + len(found) - len(found.lstrip()), start + len(found.rstrip())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
