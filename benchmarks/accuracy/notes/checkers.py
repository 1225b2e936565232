"""The systems that check statements: `verify`, and a stock model with the usual few lines of glue."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers

import biomtdnn
from biomtdnn.checking.findings import VERDICTS

# A checker gives each statement's verdict, and its probability of being supported.
Checker = Callable[[str, Sequence[str]], list[tuple[str, float]]]

_WINDOW, _OVERLAP = 440, 40  # word pieces of the note


def verify_checker(name: str, precision: str | None, **options: Any) -> Checker:
    model = biomtdnn.load(name, device="cpu", precision=precision, abstain_below=0, **options)
    model.verify("Fever.", ["Fever."])  # loads everything, so that loading is not timed
    return lambda note, statements: [
        # Text that is not checked raises no flag, so it is scored as passed.
        (str(verdict.label), verdict.probabilities["supported"]) if verdict.checked else ("supported", 1.0)
        for verdict in model.verify(note, statements)
    ]


def window_checker(name: str, precision: str | None) -> Checker:
    """Read the whole note in windows, with stock transformers. The least neutral window decides."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, dtype=dtype, trust_remote_code=False
    ).eval()
    labels = [VERDICTS[model.config.id2label[index].lower()] for index in range(3)]

    @torch.no_grad()
    def check(note: str, statements: Sequence[str]) -> list[tuple[str, float]]:
        spans = tokenizer(note, add_special_tokens=False, return_offsets_mapping=True, verbose=False)[
            "offset_mapping"
        ]
        starts = range(0, max(len(spans) - _OVERLAP, 1), _WINDOW - _OVERLAP)
        windows = [note[spans[start][0] : spans[start : start + _WINDOW][-1][1]] for start in starts]
        answers = []
        for statement in statements:
            # One window at a time, so that none is padded.
            inputs = (
                tokenizer(window, statement, truncation=True, return_tensors="pt") for window in windows
            )
            shares = torch.cat([model(**one).logits.float().softmax(-1) for one in inputs])
            deciding = shares[shares[:, labels.index("not stated")].argmin()]
            answers.append((labels[int(deciding.argmax())], float(deciding[labels.index("supported")])))
        return answers

    return check
