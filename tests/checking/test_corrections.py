"""What a user's verdicts teach, with a model whose answers are known."""

import numpy as np

from biomtdnn.checking.findings import Claim, join_claims
from biomtdnn.checking.training_data.corrections import Corrections, can_check, verdict_labels
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.files.archives import SourceFile
from biomtdnn.models.specs import HeadSpec
from tests.checking.fakes import HEAD, Reader
from tests.reviewing import write_table


def corrections(folder, *rows, reader=None):
    table = SourceFile(write_table(folder / "rows.csv", rows, ("note", "summary", "label")))
    return Corrections(reader or Reader(), HEAD, read_labelled_rows(table, HEAD, verdict_labels(HEAD), True))


def test_a_false_summary_teaches_its_least_supported_claim_as_the_likelier_kind_of_error(tmp_path):
    summary = "Has gout. Has asthma. Has gout."
    rows = [
        ("Has gout.", summary, "contradicted"),
        ("Has no rash.", "Has rash.", "unfaithful"),
        ("Has gout.", summary, "unfaithful"),
    ]
    assert [[(one.second, one.label) for one in row] for row in corrections(tmp_path, *rows).claims] == [
        [("Has asthma.", "contradiction")],
        [("Has rash.", "contradiction")],
        [("Has asthma.", "neutral")],
    ]


def test_text_that_claims_nothing_is_taught_only_if_it_is_all_that_was_labelled(tmp_path):
    rows = [
        ("Has gout.", "Has gout.\n\nSigned by Dr. Roy", "supported"),
        ("Has gout.", "RESULTS", "not stated"),
    ]
    taught = corrections(tmp_path, *rows).claims
    assert [[one.second for one in row] for row in taught] == [["Has gout."], ["RESULTS"]]


def test_evidence_that_does_not_fit_the_model_is_not_taught(tmp_path):
    row = ("The gout is in the toe. A rash is on the arm.", "Gouty toe beside arm rash.", "supported")
    [[whole]], [[short]] = (corrections(tmp_path, row, reader=Reader(size)).claims for size in (40, 12))
    assert whole.first == row[0] and short.first in ("The gout is in the toe.", "A rash is on the arm.")


def test_support_that_leads_but_is_under_half_is_not_scored_as_supported(tmp_path):
    shares = {"supported": 0.45, "contradicted": 0.3, "not stated": 0.25}
    verdict = join_claims("", [Claim("", 0, 0, "contradicted", shares, ())], False, 0)
    [scores] = corrections(tmp_path, ("Gout.", "Gout.", "supported")).scores([verdict])
    assert (HEAD.labels[scores.argmax()], np.exp(scores.max()).round(6)) == ("contradiction", 0.3)


def test_a_head_with_two_labels_takes_every_verdict_and_one_for_other_work_takes_none():
    two = HeadSpec(name="two", type="pair", labels=("not_entailment", "entailment"))
    other = HeadSpec(name="other", type="pair", labels=("same", "neutral"))
    assert {name for name, label in verdict_labels(two).items() if label == "not_entailment"} == {
        *("contradicted", "not stated", "contradiction", "neutral")
    }
    assert can_check(Reader(), two) and not can_check(Reader(), other) and not verdict_labels(other)
