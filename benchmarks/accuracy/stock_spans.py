"""Compare biomtdnn's spans on XQuAD with those that stock models give in transformers itself."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

import biomtdnn
from biomtdnn.cli.main import guarded
from biomtdnn.data.examples import Example
from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task

TAGGER, READER = "dslim/bert-base-NER", "distilbert/distilbert-base-cased-distilled-squad"
_MAX_LENGTH, _OVERLAP, _MAX_ANSWER_PIECES = 512, 128, 30


@torch.no_grad()
def stock_answers(examples: Sequence[Example]) -> Iterator[tuple[tuple[int, int], int]]:
    """Yield each question's likeliest span, by trying every one, and its number of windows."""
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(READER, trust_remote_code=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(READER, trust_remote_code=False)
    cutting = {"truncation": "only_second", "max_length": _MAX_LENGTH, "stride": _OVERLAP}
    for example in examples:
        windows = tokenizer(
            example.second, example.first, return_overflowing_tokens=True, **cutting
        ).encodings
        candidates = []
        for window in windows:
            found = model(torch.tensor([window.ids]))
            own = [token for token, side in enumerate(window.sequence_ids) if side == 1]
            # As in transformers' pipeline, a window's text and its first token share its probability.
            logits = torch.cat([found.start_logits, found.end_logits])[:, [0, *own]]
            starts, ends = logits.log_softmax(1)[:, 1:].tolist()
            candidates += [
                (starts[first] + ends[last], (window.offsets[own[first]][0], window.offsets[own[last]][1]))
                for first in range(len(own))
                for last in range(first, min(first + _MAX_ANSWER_PIECES, len(own)))
            ]
        yield max(candidates)[1], len(windows)


def compare_answers(examples: Sequence[Example]) -> dict[str, int]:
    ours = biomtdnn.load(READER).predict([(example.first, example.second or "") for example in examples])
    theirs = list(stock_answers(examples))
    return {
        "questions": len(examples),
        "in_several_windows": sum(windows > 1 for _, windows in theirs),
        "equal": sum(
            [(span.start, span.end) for span in own.spans] == [expected]
            for own, (expected, _) in zip(ours, theirs, strict=True)
        ),
    }


def compare_entities(texts: list[str]) -> dict[str, int]:
    pipeline: Any = transformers.pipeline(
        "token-classification", TAGGER, aggregation_strategy="first", trust_remote_code=False
    )
    theirs = {
        (row, one["start"], one["end"], one["entity_group"])
        for row, text in enumerate(texts)
        for one in pipeline(text, stride=_OVERLAP)
    }
    predictions = enumerate(biomtdnn.load(TAGGER).predict(texts))
    ours = {(row, span.start, span.end, span.label) for row, own in predictions for span in own.spans}
    long = {row for row, text in enumerate(texts) if len(pipeline.tokenizer(text).input_ids) > _MAX_LENGTH}
    return {
        "texts": len(texts),
        "in_several_windows": len(long),
        "ours": len(ours),
        "theirs": len(theirs),
        "equal": len(ours & theirs),
        "unequal_in_one_window": sum(row not in long for row, *_ in ours ^ theirs),
    }


def compare(file: Path) -> None:
    examples = load_split(load_task(file, "test"), "test").examples
    texts = list(dict.fromkeys(example.first for example in examples))
    print(
        json.dumps(
            {"format": 1, TAGGER: compare_entities(texts), READER: compare_answers(examples)}, indent=1
        )
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="xquad.en.json, or another file in SQuAD's format")
    arguments = parser.parse_args()
    return guarded(lambda: compare(arguments.file))


if __name__ == "__main__":
    sys.exit(main())
