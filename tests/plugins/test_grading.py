"""What the plug-ins share, and the promptfoo assertion as a function. None of this needs the tools."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.checking.findings import Completeness, Omission, Review, Verdict
from biomtdnn.plugins.grading import PassRule, grade
from biomtdnn.plugins.promptfoo import get_assert

GOOD = Verdict("Has a fever.", "supported", False, (), flagged=False)
BAD = Verdict("Takes warfarin.", "not stated", False, (), reason="The source does not say so.")
SIGNATURE = Verdict.not_checked("Dr A", "It is a signature.")
ALLERGY = Omission("allergic to penicillin", 0, 22, None, "allergy", "major", 0.9)


@pytest.mark.parametrize(
    ("verdicts", "kept", "minimums", "passes", "said"),
    [
        ([GOOD, SIGNATURE], Completeness(), {}, True, "0 of 1 sentences"),
        ([GOOD, BAD], Completeness(), {}, False, '"Takes warfarin." The source does not say so.'),
        ([GOOD, BAD], Completeness(), {"min_faithfulness": 0.5}, True, "1 of 2 sentences"),
        ([GOOD, BAD], Completeness(), {"min_faithfulness": 0.6}, False, "0.5, below the minimum of 0.6"),
        ([GOOD], Completeness((ALLERGY,), 0.8), {}, False, '(major): "allergic to penicillin"'),
        ([GOOD], Completeness((ALLERGY,), 0.8), {"min_coverage": 0.8}, True, "penicillin"),
        ([GOOD], Completeness((ALLERGY,), 0.8), {"min_coverage": 0.9}, False, "coverage is 0.8"),
        ([GOOD], Completeness(), {"min_coverage": 0}, False, "gave no coverage"),
        ([GOOD], Completeness(problem="It is a refusal."), {"min_faithfulness": 0}, False, "a refusal"),
        ([SIGNATURE], Completeness(), {"min_faithfulness": 0}, False, "no sentence that can be checked"),
    ],
)
def test_what_passes_and_why(verdicts, kept, minimums, passes, said):
    found = PassRule(**minimums).grade(Review.of(verdicts, {}, kept).to_dict())
    assert found.passed == passes and said in found.reason
    assert found.scores.get("coverage") == kept.coverage


@pytest.mark.parametrize("least", [90, -0.1, "0.9", float("nan")])
def test_a_minimum_must_be_a_share(least):
    with pytest.raises(BiomtdnnError, match="min_coverage is a share"):
        PassRule(min_coverage=least)


def test_threads_share_one_load(loads, cases):
    with ThreadPoolExecutor(3) as pool:
        grades = list(pool.map(lambda text: grade("fake", cases.source, text, PassRule()), cases.summaries))
    assert [found.faithfulness for found in grades] == list(cases.summaries.values())
    assert loads == ["fake"]


@pytest.mark.parametrize(("source", "summary"), [("", "Has a fever."), (None, "Has a fever."), ("Hot.", 3)])
def test_a_case_that_cannot_be_checked_fails_but_a_missing_model_raises(loads, source, summary):
    found = grade("fake", source, summary, PassRule(min_faithfulness=0))
    assert not found.passed and found.reason.startswith("Not checked.")
    with pytest.raises(BiomtdnnError, match="no folder"):
        grade("./missing", source, summary, PassRule())


def asserted(summary, visit, **config):
    return get_assert(summary, {"vars": {"visit": visit}, "config": {"source": "visit"} | config})


def test_the_assertion_gets_the_same_from_a_server_and_uses_no_proxy(
    loads, cases, checker_server, server, monkeypatch
):
    monkeypatch.setenv("BIOMTDNN_API_KEY", "sesame")
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.delenv("no_proxy")
    for summary, score in cases.summaries.items():
        own = asserted(summary, cases.source, checker="fake")
        served = asserted(summary, cases.source, server=checker_server + "/")
        assert (own["pass"], own["score"]) == (served["pass"], served["score"]) == (score == 1, score)
        assert own == served or not summary
    assert asserted("She takes aspirin.", cases.source.split(". "), server=checker_server)["pass"]


def test_the_assertion_names_each_fault(cases, checker_server, server, monkeypatch):
    monkeypatch.setenv("BIOMTDNN_API_KEY", "wrong")
    for config, said in [
        ({"server": checker_server}, "API key"),
        ({"server": server.url}, "is not that of `biomtdnn serve`"),
        ({"server": server.url.replace("http", "https")}, "did not answer"),
        ({"source": "transcript"}, "no variable 'transcript'"),
    ]:
        found = asserted("She has a fever.", cases.source, **config)
        assert not found["pass"] and said in found["reason"]
    for config, said in [
        ({"min_faithfullness": 1}, "Did you mean 'min_faithfulness'"),
        ({"server": "localhost:8000"}, "such as http"),
        ({"server": checker_server, "checker": "fake"}, "not both"),
    ]:
        with pytest.raises(BiomtdnnError, match=said):
            asserted("She has a fever.", cases.source, **config)
