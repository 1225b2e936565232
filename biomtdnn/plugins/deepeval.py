"""The checker as a metric for DeepEval."""

import asyncio
from pathlib import Path
from typing import Any

from deepeval.metrics import BaseMetric
from deepeval.test_case import LLMTestCase

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import CHECKER
from biomtdnn.plugins.grading import PassRule, grade, open_checker

_SOURCES = ("input", "context", "retrieval_context")


class NoteCheckMetric(BaseMetric):
    """Checks a test case's `actual_output` against its field `source`. The score is the faithfulness."""

    def __init__(
        self,
        checker: str | Path = CHECKER,
        *,
        source: str = "input",
        min_faithfulness: float | None = None,
        min_coverage: float | None = None,
    ) -> None:
        if source not in _SOURCES:
            raise BiomtdnnError(f"source is one of {', '.join(_SOURCES)}, not {source!r}.")
        # DeepEval copies a metric for each test case, from the attributes that are named as these arguments.
        self.checker, self.source = checker, source
        self.min_faithfulness, self.min_coverage = min_faithfulness, min_coverage
        self._rule = PassRule(min_faithfulness, min_coverage)
        self.threshold = float(min_faithfulness or 0) if self._rule != PassRule() else 1.0
        self.include_reason = True
        # Loaded now, outside a case's time limit. DeepEval's cache of results goes by this text.
        model = open_checker(checker)._manifest.fingerprint
        self.evaluation_model = f"biomtdnn {model}, source={source}, {self._rule}"

    def measure(self, test_case: LLMTestCase, *_: Any, **__: Any) -> float:
        source = getattr(test_case, self.source)
        if isinstance(source, list):  # a retrieved passage may be an object
            source = [getattr(passage, "context", passage) for passage in source]
        found = grade(self.checker, source, test_case.actual_output, self._rule)
        self.score, self.score_breakdown = found.faithfulness, found.scores
        self.success, self.reason = found.passed, found.reason
        return found.faithfulness

    async def a_measure(self, test_case: LLMTestCase, *_: Any, **__: Any) -> float:
        return await asyncio.to_thread(self.measure, test_case)

    def is_successful(self) -> bool:
        return self.error is None and bool(self.success)

    @property
    def __name__(self) -> str:
        return "Note check"
