"""The checker as a scorer for Inspect."""

import math

from anyio import to_thread
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState

from biomtdnn.files.locations import CHECKER
from biomtdnn.plugins.grading import Grade, PassRule, grade, open_checker


@scorer(metrics={name: [mean(), stderr()] for name in ("passed", "faithfulness", "coverage")})
def note_check(
    checker: str = CHECKER,
    *,
    source: str | None = None,
    min_faithfulness: float | None = None,
    min_coverage: float | None = None,
) -> Scorer:
    """Check the model's output against the sample's input, or against its metadata of the name `source`."""
    rule = PassRule(min_faithfulness, min_coverage)
    open_checker(checker)  # so that a fault shows before any summary is paid for

    async def score(state: TaskState, target: Target) -> Score:
        if source is None or source in state.metadata:
            notes = state.input_text if source is None else state.metadata[source]
            found = await to_thread.run_sync(grade, checker, notes, state.output.completion, rule)
        else:
            found = Grade.not_checked(f"The sample's metadata has no '{source}'.")
        # Inspect wants every key in every score, and leaves a NaN out of its means.
        value = {"passed": float(found.passed), "coverage": math.nan} | found.scores
        return Score(value=value, explanation=found.reason, metadata={"review": found.review})

    return score
