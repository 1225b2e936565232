"""The heads that score every token: as a tag, or as the start and the end of an answer."""

import re
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from biomtdnn.data.task_types.tokens import IGNORED
from biomtdnn.models.heads.base import Head
from biomtdnn.models.specs import HeadSpec


def as_bio(tag: str) -> str | None:
    """Give the BIO tag that one of BIO, IO, BIOES, BILOU or BMES stands for, or None for any other name."""
    if found := re.fullmatch(r"(?:([BSU])|[IELM])[-_](.+)", tag):
        return f"{'B' if found[1] else 'I'}-{found[2]}"
    return tag if tag == "O" else None


class TaggingHead(Head):
    """A head that gives each token a BIO tag, from which entities are read."""

    reads_tokens = True
    pipeline = "token-classification"
    stock_layout = ("AutoModelForTokenClassification", "classifier")
    counts_as: Tensor  # [stock tags, BIO tags]

    def __init__(self, spec: HeadSpec, width: int, knowledge_width: int = 0) -> None:
        super().__init__(spec, width, knowledge_width)
        own = [str(as_bio(tag)).lower() for tag in spec.tags]
        table = torch.tensor([[tag == output.lower() for output in spec.task_type.outputs] for tag in own])
        self.register_buffer("counts_as", table.float(), persistent=False)
        self.gives_every_output = not own or len(set(own)) == len(spec.task_type.outputs)

    def normalise(self, logits: Tensor) -> Tensor:
        """Add up the probabilities of a stock tagger's tags that mean the same in BIO."""
        if not self.spec.tags:
            return logits
        with torch.autocast(logits.device.type, enabled=False):
            return (logits.softmax(-1) @ self.counts_as.float() + 1e-30).log()

    def loss(self, scores: Tensor, batch: Any) -> Tensor:
        targets = batch.targets
        each = F.cross_entropy(scores, targets, self.class_weights, ignore_index=IGNORED, reduction="none")
        padded, real = batch.tokens.pad(torch.stack([each, (targets != IGNORED).float()], dim=1))
        losses, words = (padded * real[..., None]).sum(1).unbind(1)
        return (losses / words.clamp(min=1)).sum()


class SpanHead(Head):
    """A head that scores each token as the start and as the end of an answer."""

    reads_tokens = True
    pipeline = "question-answering"
    stock_layout = ("AutoModelForQuestionAnswering", "qa_outputs")

    def loss(self, scores: Tensor, batch: Any) -> Tensor:
        (logits, real), (targets, _) = batch.tokens.pad(scores), batch.tokens.pad(batch.targets)
        allowed = real[..., None] & (targets != IGNORED)
        shares = logits.masked_fill(~allowed, -torch.inf).log_softmax(1)
        return -shares.masked_fill(~allowed | (targets != 1), 0).sum() / 2
