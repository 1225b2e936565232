"""What a user's verdicts teach, with a model whose answers are known."""

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.training_data.corrections import CheckedRows, can_check, verdict_labels
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.files.archives import SourceFile
from biomtdnn.models.specs import HeadSpec
from tests.checking.fakes import HEAD, Reader
from tests.reviewing import write_table


def checked(folder, *rows):
    table = SourceFile(write_table(folder / "rows.csv", rows, ("note", "summary", "label")))
    return CheckedRows(Checker(Reader()), read_labelled_rows(table, HEAD, verdict_labels(HEAD), True))


def test_a_false_summary_teaches_by_its_least_supported_claim(tmp_path):
    rows = checked(tmp_path, ("Has gout.", "Has gout. Has asthma. Has gout.", "unfaithful"))
    assert (rows.weakest(0).claim.text, rows.judged[0].is_false) == ("Has asthma.", True)


def test_text_that_claims_nothing_is_taught_only_if_it_is_all_that_was_labelled(tmp_path):
    signed = ("Has gout.", "Has gout.\n\nSigned by Dr. Roy", "supported")
    rows = checked(tmp_path, signed, ("Has gout.", "RESULTS", "not stated"))
    assert [[claim.text for claim in one.claims] for one in rows.before] == [["Has gout."], ["RESULTS"]]


def test_a_head_with_two_labels_takes_every_verdict_and_one_for_other_work_takes_none():
    two = HeadSpec(name="two", type="pair", labels=("not_entailment", "entailment"))
    other = HeadSpec(name="other", type="pair", labels=("same", "neutral"))
    assert {name for name, label in verdict_labels(two).items() if label == "not_entailment"} == {
        *("contradicted", "not stated", "contradiction", "neutral")
    }
    assert can_check(Reader(), two) and not can_check(Reader(), other) and not verdict_labels(other)
