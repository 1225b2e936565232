import json
from pathlib import Path

import pytest

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.errors import BiomtdnnError


def test_a_mention_has_every_mark_and_its_trigger(linker):
    [mentions] = linker.link(["History of asthma. Return if you get a fever. Afebrile. Cough."])
    assert [(m.historical, m.hypothetical, m.uncertain, m.trigger) for m in mentions] == [
        (True, False, False, "History of"),
        (False, True, True, "if"),
        (False, False, False, "Afebrile"),
        (False, False, False, None),
    ]


def test_only_a_drug_has_a_status(linker):
    [mentions] = linker.link(["Medications: isoniazid for fever\nSTOP taking:\nIsoniazid (rash)"])
    assert [(m.id, m.drug_status, m.negated) for m in mentions] == [
        ("isoniazid", "current", False),
        ("fever", None, False),
        ("isoniazid", "stopped", True),
        ("rash", None, False),
    ]


def test_a_term_is_found_across_a_wrap_and_cited_as_written(linker):
    [[mention]] = linker.link(["THERE IS NO CHEST\r\nPAIN."])
    assert (mention.text, mention.id, mention.negated) == ("CHEST\r\nPAIN", "chest pain", True)


def test_a_file_of_rules_serves_the_linker_and_the_command(terminology, linker, tmp_path, capsys):
    rules, texts = tmp_path / "ward.txt", tmp_path / "texts.txt"
    rules.write_text("[negated forward]\nnix\n")
    texts.write_text("Nix fever.\n")
    assert not linker.link(["Nix fever."])[0][0].negated
    assert biomtdnn.open_linker(terminology, rules=rules).link(["Nix fever."])[0][0].trigger == "Nix"
    assert main(["terminology", "link", "embedded", str(texts), "--rules", str(rules)]) == 0
    assert json.loads(capsys.readouterr().out)["mentions"][0]["negated"]
    with pytest.raises(BiomtdnnError, match="reads no rules file"):
        biomtdnn.open_linker(terminology, linker, rules=rules)


@pytest.mark.real_data
def test_the_collected_cases(real_data):
    path = real_data.parent / "cases" / "notes.jsonl"
    if not path.exists():
        pytest.skip("there are no cases beside the data folder")
    wrong, count = _failures(path)
    assert len(wrong) <= 0.05 * count, wrong


def test_the_cases_written_without_sight_of_the_rules():
    assert _failures(Path(__file__).with_name("cases.jsonl")) == ([], 200)


def _failures(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    cases = [case for case in cases if case["command"] == "link"]
    linked = biomtdnn.open_linker(biomtdnn.open_terminology("embedded")).link(
        [case["text"] for case in cases]
    )
    wrong = [
        case["text"]
        for case, mentions in zip(cases, linked, strict=True)
        if _answer(mentions, case["text"].index(case["mention"]), case["mention"]) not in case["accept"]
    ]
    return wrong, len(cases)


def _answer(mentions, start, words):
    for mention in mentions:
        if mention.start < start + len(words) and start < mention.end:
            unasserted = mention.uncertain or mention.relative
            return "negated" if mention.negated else "not-asserted" if unasserted else "affirmed"
    return "no-link"
