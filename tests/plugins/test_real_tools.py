"""Each plug-in inside the real tool. `make test-plugins` installs the tools, and elsewhere these skip."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import biomtdnn

PROMPTFOO = Path(sys.prefix, "promptfoo/node_modules/.bin/promptfoo")
ROOT = Path(__file__).parents[2]
MISSING = "is installed by `make test-plugins`"


@pytest.fixture(scope="module")
def tiny(encoder):
    return str(encoder(nli_head=True))


@pytest.fixture
def deepeval(loads, monkeypatch):
    refuse_connections(monkeypatch)
    return pytest.importorskip("deepeval", reason=f"DeepEval {MISSING}")


@pytest.fixture
def inspect_ai(loads, monkeypatch, tmp_path):
    refuse_connections(monkeypatch)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return pytest.importorskip("inspect_ai", reason=f"Inspect {MISSING}")


def refuse_connections(monkeypatch):
    for name in ("socket.socket.connect", "socket.getaddrinfo"):
        monkeypatch.setattr(name, lambda *_, **__: pytest.fail("The tool tried the network."))


@pytest.mark.parametrize("run_async", [False, True])
def test_deepeval_evaluates_with_one_load(deepeval, loads, cases, run_async):
    from deepeval.evaluate import AsyncConfig
    from deepeval.test_case import LLMTestCase

    from biomtdnn.plugins.deepeval import NoteCheckMetric

    tests = [LLMTestCase(input=cases.source, actual_output=summary) for summary in cases.summaries]
    metrics = [NoteCheckMetric("fake"), NoteCheckMetric("fake", min_faithfulness=0.5)]
    done = deepeval.evaluate(tests, metrics, async_config=AsyncConfig(run_async=run_async))
    assert len(done.test_results) == len(tests) and loads == ["fake"]
    for result in done.test_results:
        score, by_threshold = (
            cases.summaries[result.actual_output],
            {m.threshold: m for m in result.metrics_data},
        )
        assert (by_threshold[1].score, by_threshold[1].success) == (score, score == 1)
        assert (by_threshold[0.5].score, by_threshold[0.5].success) == (score, score >= 0.5)


def test_deepeval_asserts_on_a_context_and_agrees_with_the_library(deepeval, cases, tiny):
    from deepeval.test_case import LLMTestCase

    from biomtdnn.plugins.deepeval import NoteCheckMetric

    notes, metric = ["She has a fever.", "She takes aspirin."], NoteCheckMetric("fake", source="context")
    right, wrong = (
        LLMTestCase(input="She takes warfarin.", context=notes, actual_output=f"She takes {drug}.")
        for drug in ("aspirin", "warfarin")
    )
    deepeval.assert_test(right, [metric])
    with pytest.raises(AssertionError, match="She takes warfarin"):
        deepeval.assert_test(wrong, [metric])

    metric, review = NoteCheckMetric(tiny), biomtdnn.load(tiny).review(wrong.input, wrong.actual_output)
    assert (metric.measure(wrong), metric.is_successful()) == (review.faithfulness, review.passed)
    assert review.passed or review.verdicts[0].reason in metric.reason


def test_inspect_scores_and_logs(inspect_ai, loads, cases, tiny):
    from inspect_ai.dataset import Sample
    from inspect_ai.log import read_eval_log
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver

    from biomtdnn.plugins.inspect_ai import note_check

    @solver
    def recite():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("none", state.metadata["summary"])
            return state

        return solve

    samples = [
        Sample(cases.source, metadata={"summary": text, "notes": ["She has a fever.", "She takes warfarin."]})
        for text in cases.summaries
    ]
    scorers = [note_check("fake"), note_check("fake", source="notes"), note_check(tiny)]
    task = inspect_ai.Task(samples, solver=recite(), scorer=[*scorers, note_check("fake", source="absent")])
    [done] = inspect_ai.eval(task, model="mockllm/model", display="none")
    log = read_eval_log(done.location)
    assert log.status == "success" and loads == ["fake", tiny]
    means = [(one.name, one.metrics["mean"].value) for one in log.results.scores]
    assert [mean for name, mean in means if name == "faithfulness"][:2] == pytest.approx([1.5 / 3, 2 / 3])
    assert [mean for name, mean in means if name == "passed"][:2] == pytest.approx([1 / 3, 2 / 3])
    assert all(math.isnan(mean) for name, mean in means if name == "coverage")
    by_input, _, by_tiny, absent = log.samples[1].scores.values()
    assert "She takes warfarin." in by_input.explanation and "no 'absent'" in absent.explanation
    review = biomtdnn.load(tiny).review(cases.source, log.samples[1].output.completion)
    assert by_tiny.metadata["review"] == review.to_dict()


@pytest.mark.skipif(not PROMPTFOO.exists(), reason=f"promptfoo {MISSING}")
def test_promptfoo_runs_the_manuals_assertion(cases, tiny, checker_server, tmp_path):
    page = (ROOT / "docs/check/plugins.md").read_text(encoding="utf-8")
    [assertion] = yaml.safe_load(page.split("```yaml")[1].split("```")[0])["defaultTest"]["assert"]
    good, half, _ = cases.summaries
    served = assertion["config"] | {"server": checker_server}
    tests = [
        {
            "vars": {served["source"]: cases.source, "summary": summary},
            "assert": [assertion | {"config": config}],
        }
        for summary, config in [
            (good, served),
            (half, served),
            (half, {"source": served["source"], "checker": tiny}),
        ]
    ]
    config = {"prompts": ["{{summary}}"], "providers": ["echo"], "tests": tests}
    (tmp_path / "promptfooconfig.yaml").write_text(yaml.safe_dump(config))
    environment = os.environ | {
        f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")
    }
    environment |= {"PROMPTFOO_CONFIG_DIR": str(tmp_path), "PROMPTFOO_PYTHON": sys.executable}
    environment |= {"PYTHONPATH": str(ROOT), "BIOMTDNN_API_KEY": "sesame"}
    command = [
        "node",
        "--require",
        Path(__file__).with_name("no_network.cjs"),
        PROMPTFOO,
        "eval",
        "-o",
        "out.json",
    ]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 100, done.stdout + done.stderr  # its status for a test that fails
    results = sorted(
        json.loads((tmp_path / "out.json").read_text())["results"]["results"], key=lambda r: r["testIdx"]
    )
    review = biomtdnn.load(tiny).review(cases.source, half)
    expected = [(True, 1), (False, 0.5), (review.passed, review.faithfulness)]
    assert [(one["success"], one["namedScores"]["faithfulness"]) for one in results] == expected
    assert "She takes warfarin." in results[1]["gradingResult"]["reason"]
