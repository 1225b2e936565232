"""What the review command says of whole summaries: omissions, scores, labels and the gate."""

import json
import re
from unittest.mock import Mock

import openpyxl
import pytest

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.findings import Completeness
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.files.archives import SourceFile
from biomtdnn.reports.review import outputs
from biomtdnn.reports.review.folder import FILES
from biomtdnn.reports.review.text import flags_as_text
from tests.checking.fakes import HEAD, Reader
from tests.reviewing import read_sheet, write_table

NOTE = "Allergic to penicillin. She has gout."
SUMMARIES = {
    "sound": "Allergic to penicillin. She has gout.",
    "wrong": "Allergic to penicillin. She has asthma.",
    "lacking": "She has gout.",
    "empty": " ",
}


@pytest.fixture
def table(tmp_path):
    def write(*ids):
        return write_table(
            tmp_path / "in.csv", [(id, NOTE * (id in SUMMARIES), SUMMARIES.get(id)) for id in ids]
        )

    return write


def test_every_file_agrees_with_the_review_in_python(fake_review, table):
    done = fake_review(table(*SUMMARIES, "no note"))
    expected = {id: Checker(Reader()).review(NOTE, summary) for id, summary in SUMMARIES.items()}
    assert [review.passed for review in expected.values()] == [True, False, False, False]
    page = (done.folder / "review.html").read_text(encoding="utf-8")
    assert len(re.findall(r'"passed": ?true', page)) == 1
    for line, (id, review) in zip(done.sheet, expected.items(), strict=False):
        scores = [float(line[name]) for name in ("passed", "faithfulness", "coverage", "omissions")]
        assert scores == [review.passed, review.faithfulness, review.coverage, len(review.omissions)]
        assert (line["id"], line["problem"], line["error"]) == (id, review.problem or "", "")
    assert [done.sheet[-1][name] for name in ("passed", "faithfulness", "omissions")] == ["0", "", ""]
    [omission] = expected["lacking"].to_dict()["omissions"]
    places = [{"id": "lacking", "row": 3}, {"id": "empty", "row": 4}]
    assert done.lines("omissions.jsonl") == [place | omission for place in places]
    counts = ("rows_passed", "rows_with_problem", "rows_not_checked", "omissions", "faithfulness", "coverage")
    assert [done.report[name] for name in counts] == [1, 1, 1, 2, 0.625, 0.5]
    assert done.status == 0 and "Found 2 omissions in 2 rows" in done.log


def test_an_empty_summary_is_flagged_among_the_verdicts_too(fake_review, table):
    [line] = fake_review(table("empty")).lines("verdicts.jsonl")
    assert line["flagged"] and line["reason"] == "The summary is empty." and "error" not in line


def test_support_is_the_weakest_claims_in_every_file(fake_review, tmp_path):
    note, summary = "She has gout. She has no cough.", "She has a rash and she has gout.\n\nSigned by Dr. Roy"
    done = fake_review(write_table(tmp_path / "in.csv", [("a", note, summary)]))
    weakest = Checker(Reader()).review(note, summary).verdicts[0].support
    assert [line["support"] for line in done.lines("verdicts.jsonl")] == [weakest, None]
    cells = [line["support"] for line in (*read_sheet(done.folder / "verdicts.csv"), *done.sheet)]
    assert cells == [str(round(weakest, 4)), "", str(round(weakest, 4))]


@pytest.mark.parametrize(("column", "flags"), [("statement", []), ("summary", ["--no-omissions"])])
def test_what_nothing_looked_for_is_not_counted_as_zero(fake_review, tmp_path, column, flags):
    done = fake_review(write_table(tmp_path / "in.csv", [(NOTE, "She has gout.")], ("note", column)), *flags)
    assert [done.sheet[0][name] for name in ("passed", "coverage", "omissions")] == ["1", "", ""]
    assert done.report["omissions"] is done.report["coverage"] is None and "not looked for" in done.log


def test_a_review_does_not_resume_across_the_option_for_omissions(fake_review, table, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_outputs", Mock(side_effect=KeyboardInterrupt))
        assert fake_review(table("lacking"), "--no-omissions").status == 130
    done = fake_review(table("lacking"))
    assert "starts again" in done.log and done.report["omissions"] == 1


def test_the_tables_other_columns_are_kept_as_text(fake_review, tmp_path):
    rows = [{"system": "=cmd()", "passed": True}, {"=tags": ["a", "b"], "input_passed": "x", "system": None}]
    path = tmp_path / "in.jsonl"
    path.write_text("\n".join(json.dumps({"Note": NOTE, "summary": NOTE} | row) for row in rows))
    first, second = (dict(list(line.items())[-5:]) for line in fake_review(path).sheet)
    assert list(first) == ["source_hash", "system", "input_input_passed", "'=tags", "input_passed"]
    assert list(first.values())[1:] == ["'=cmd()", "True", "", ""]
    assert list(second.values())[1:] == ["", "", '["a", "b"]', "x"]


def test_a_fault_in_another_column_does_not_stop_a_review(fake_review, tmp_path):
    book = openpyxl.Workbook()
    for row in (("note", "summary", "ward", "ward"), (NOTE, NOTE, "#N/A", "B")):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    [line] = fake_review(tmp_path / "in.xlsx").sheet
    assert (line["passed"], line["ward"], line["ward (column 4)"]) == ("1", "#N/A", "B")


@pytest.mark.parametrize(("label", "caught"), [(None, None), ("1", 1), ("0", 0)])
def test_the_user_says_which_way_0_and_1_run(fake_review, tmp_path, label, caught):
    rows = [(NOTE, SUMMARIES[id], mark) for id, mark in (("sound", "1.0"), ("wrong", "0"), ("empty", "0"))]
    path = write_table(tmp_path / "in.csv", rows, ("note", "summary", "label"))
    done = fake_review(path, *(["--faithful-label", label] if label else []))
    assert done.report.get("labelled", {}).get("errors_caught") == caught
    assert done.report["labelled_rows_not_scored"] == (1 if label else 3)
    assert ("Which label marks a faithful row, 0 or 1?" in done.log) == (label is None)
    assert done.sheet[0]["labelled_faithful"] == (label or "")


@pytest.mark.parametrize(
    ("ids", "flag", "failure"),
    [
        (("sound", "wrong"), "--min-faithfulness=0.75", None),
        (("sound", "wrong"), "--min-faithfulness=0.76", "mean faithfulness is 0.75"),
        (("sound", "lacking"), "--min-coverage=0.5", None),
        (("sound", "lacking"), "--min-coverage=0.6", "mean coverage is 0.5"),
        (("sound", "no note"), "--min-faithfulness=0", "1 of 2 rows could not be checked"),
        (("no note",), "--min-coverage=0", "1 of 1 rows could not be checked"),
        (("sound", "empty"), "--min-faithfulness=0", "fail as a whole"),
    ],
)
def test_a_minimum_that_is_not_met_gives_status_3_after_every_file(fake_review, table, ids, flag, failure):
    done = fake_review(table(*ids), flag)
    assert (done.status, done.report["gate"]["passed"]) == ((3, False) if failure else (0, True))
    assert sorted(path.name for path in done.folder.iterdir()) == sorted(FILES)
    assert not failure or failure in done.log


def test_a_gate_that_cannot_be_held_is_refused_at_the_start(fake_review, table, tmp_path, monkeypatch):
    def refusal(path, *flags):
        done = fake_review(path, *flags)
        assert done.status == 1 and not done.folder.exists()
        return done.log

    assert "from 0 to 1" in refusal(table("sound"), "--min-faithfulness=90")
    assert "from 0 to 1" in refusal(table("sound"), "--min-coverage=nan")
    assert "--no-omissions" in refusal(table("sound"), "--min-coverage=0", "--no-omissions")
    claims = write_table(tmp_path / "claims.csv", [(NOTE, "She has gout.")], ("note", "statement"))
    assert "single statement" in refusal(claims, "--min-coverage=0")
    monkeypatch.setattr("biomtdnn.checking.checker.open_finder", lambda _: None)
    assert "cannot look for omissions" in refusal(table("sound"), "--min-coverage=0")


def test_the_printed_text_names_omissions_and_a_problem(fake_review):
    text = flags_as_text(Checker(Reader()).review(NOTE, ""), "")
    assert text.startswith("The summary fails as a whole. The summary is empty.")
    assert "Facts left out: 1." in text and "1.  Allergic to penicillin.\n    Kind: allergy" in text
    unlooked = Checker(Reader(), omissions=False).review(NOTE, NOTE)
    assert flags_as_text(unlooked, NOTE).endswith("Omissions were not looked for.")


def test_a_summary_that_fails_as_a_whole_has_a_flagged_line(fake_review, table, monkeypatch):
    monkeypatch.setattr(Checker, "completeness", lambda *_: Completeness(problem="It is cut off."))
    lines = fake_review(table("lacking")).lines("verdicts.jsonl")
    assert [line["reason"] for line in lines if line["flagged"]] == ["It is cut off."] and len(lines) == 2


def test_a_summary_may_be_an_object(fake_review, tmp_path):
    summary = {"Allergic": "penicillin", "gout": {"flares": 3}}
    (path := tmp_path / "in.jsonl").write_text(json.dumps({"note": NOTE, "summary": summary}))
    found = [(line.get("statement"), line["flagged"]) for line in fake_review(path).lines("verdicts.jsonl")]
    assert found == [(one.statement, one.flagged) for one in Checker(Reader()).review(NOTE, summary).verdicts]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_download_is_read_alike_after_a_table_has_given_each_line_every_key(fake_review, tmp_path, suffix):
    header = ("note", "label", "statement", "previous", "summary", "omission")
    lines = [(NOTE, "entailment", "She has gout.", "", None, None)]
    lines += [(NOTE, "omitted", None, None, "She has gout.", {"start": 0, "end": 23, "probability": 0.9})]
    path = tmp_path / f"corrections{suffix}"
    if suffix == ".csv":
        write_table(path, lines, header)
    else:
        path.write_text("\n".join(json.dumps(dict(zip(header, line, strict=True))) for line in lines))
    done = fake_review(path)
    assert [(line["passed"], line["coverage"]) for line in done.sheet] == [("1", "")]
    assert done.log.count("Left out 1 lines that judge an omission") == 1
    taught = read_labelled_rows(SourceFile.at(path), HEAD, {}, can_check=True)
    assert ([one.second for one in taught.examples], len(taught.omissions)) == (["She has gout."], 1)
