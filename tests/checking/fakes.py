"""Models whose answers are known, so that a test sees what the checker does around them."""

import re

import numpy as np

from biomtdnn.checking.checker import Checker
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Scored
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods.base import NoKnowledge
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.models.specs import HeadSpec

HEAD = HeadSpec(name="nli", type="pair", labels=("neutral", "contradiction", "entailment"))
FILLER = " ".join(f"Walked {number} metres on the ward." for number in range(300))


class Reader:
    """Entails a statement whose words are all in the window, and contradicts it if "no" is there too."""

    manifest = Manifest(encoder="fake", max_length=512, heads=(HEAD,), stages=(("nli",),), experiment="")
    method, second_reader, omissions = NoKnowledge(KnowledgeSettings()), None, None
    precision = "fp32"

    def __init__(self, window=40, linking=None):
        self.window, self.linking, self.premises = window, linking, []

    def score(self, task, examples):
        rows, cuts = [], []
        for example in examples:
            self.premises.append(example.first)
            first, second = (re.findall(r"\w+", text.lower()) for text in (example.first, example.second))
            seen = first[: max(self.window - len(second), 0)]
            rows.append(np.log(0.1 + 0.7 * np.eye(3)[self.answer(seen, second)]))
            cuts.append(len(seen) < len(first))
        return Scored(np.array(rows), InputStats(np.array(cuts)))

    def answer(self, premise, hypothesis):
        return (1 if "no" in premise else 2) if set(hypothesis) <= set(premise) else 0


def verify(note, *statements, reader=None):
    return list(Checker(reader or Reader()).verify(note, statements))


class Believer(Reader):
    """Finds every claim supported, so that only a comparison in code can object."""

    def answer(self, premise, hypothesis):
        return 2
