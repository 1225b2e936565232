"""The checker around whole models: its reviews, its facts, its saved lists, and every way into it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from scipy.special import logit

import biomtdnn
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.findings import VERDICTS
from biomtdnn.cli.main import main
from biomtdnn.data.tasks import load_task
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.models.manifest import read_manifest
from biomtdnn.server.app import make_app
from biomtdnn.text.rules.rule_set import TextRules
from tests.checking.fakes import Reader
from tests.reviewing import review, write_table
from tests.tiny import PAIRS

NOTE = "\U0001f600 PMH: gout, asthma.\r\nShe takes warfarin 5 mg daily. Denies cough.\r\nSodium 121."
SUMMARY = (
    "  HISTORY OF PRESENT ILLNESS\r\n\U0001f600 She has gout and asthma.  She takes\r\n"
    "warfarin 50 mg daily.\r\n\r\nPlan:\r\n- An MRI <b>now</b>\r\n- It is urgent"
)
WARD_ROUNDS = "".join(f"Fed {number} times overnight.\n" for number in range(30))


@pytest.fixture(scope="module")
def stock(encoder):
    return encoder("deberta-v3", nli_head=True)


@pytest.fixture(scope="module")
def with_further_heads(settings, stock, encoder, tmp_path_factory):
    """A model that is built as the shipped checker is."""
    folder, spec = tmp_path_factory.mktemp("checker"), load_task("checker-claims")
    row = {
        "premise": "Gout.",
        "hypothesis": "Asthma.",
        "label": "neutral",
        "kind": "term",
        "severity": "major",
    }
    (folder / "train.jsonl").write_text(json.dumps(row | {"wrong words": [[0, 6]], "evidence": []}))
    task = spec.model_dump(mode="json", include={"type", "labels", "targets"})
    (folder / "task.yaml").write_text(json.dumps(task | {"splits": {"train": "train.jsonl"}}))
    changes = {"encoder": stock, "tasks": [folder / "task.yaml"], "checker": {"sentence_encoder": encoder()}}
    changes["adapter"] = {"width": 8, "depth": 1}
    biomtdnn.train("finetune-open", **settings | changes, output=folder)
    return str(folder / "model")


def test_a_review_points_into_the_summary_and_says_why_it_flags():
    found = Checker(Reader()).review("She has gout. She has asthma. She takes warfarin 5 mg daily.", SUMMARY)
    assert [(SUMMARY[one.start : one.end], one.section, one.flagged) for one in found.verdicts] == [
        ("\U0001f600 She has gout and asthma.", "HISTORY OF PRESENT ILLNESS", False),
        ("She takes\r\nwarfarin 50 mg daily.", "HISTORY OF PRESENT ILLNESS", True),
        ("An MRI <b>now</b>", "Plan", True),
        ("It is urgent", "Plan", True),
    ]
    assert (found.faithfulness, found.passed, found.coverage, found.omissions) == (0.25, False, None, ())
    assert "amount" in found.verdicts[1].reason and "that were read" in found.verdicts[2].reason
    assert json.loads(json.dumps(found.to_dict())) == found.to_dict()
    assert "&lt;b&gt;now" in found._repr_html_() and "<b>" not in found._repr_html_()
    assert Checker(Reader()).review("She has gout.", "She has gout.").passed


@pytest.mark.parametrize("kind", ["stock", "with_further_heads"])
def test_python_both_commands_and_the_server_give_the_same_verdicts(kind, request, tmp_path, capsys):
    def rounded(verdicts):
        return json.loads(json.dumps(verdicts), parse_float=lambda text: pytest.approx(float(text), abs=1e-5))

    model = biomtdnn.load(stock := request.getfixturevalue(kind))
    capsys.readouterr()
    whole = model.review(NOTE, SUMMARY).to_dict()
    expected = rounded(whole["verdicts"])
    assert any(verdict["spans"] and verdict["severity"] for verdict in expected) == (kind != "stock")
    assert [verdict.to_dict() for verdict in model.verify(NOTE, SUMMARY)] == expected

    for name, text in (("note", NOTE), ("summary", SUMMARY)):
        (tmp_path / name).write_bytes(text.encode())
    assert main(["verify", stock, str(tmp_path / "note"), str(tmp_path / "summary")]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == expected

    lines = review(stock, write_table(tmp_path / "in.csv", [("a", NOTE, SUMMARY)]), tmp_path / "out")
    assert lines == [{"id": "a", "row": 1} | verdict for verdict in expected]
    assert json.loads(capsys.readouterr().out)["model"]["fingerprint"] == whole["model"]["fingerprint"] != ""

    client = TestClient(make_app(load_engine(stock, Options())), base_url="http://127.0.0.1")
    assert client.post("/verify", json={"note": NOTE, "statements": SUMMARY}).json() == expected


def test_a_missing_sentence_encoder_is_refused_as_the_model_loads(with_further_heads, tmp_path, hub):
    path = shutil.copytree(with_further_heads, tmp_path / "model") / "biomtdnn.json"
    manifest = json.loads(path.read_bytes())
    path.write_text(json.dumps(manifest | {"checker": {"sentence_encoder": "nobody/nothing"}}))
    with pytest.raises(biomtdnn.BiomtdnnError, match="hf download nobody/nothing"):
        biomtdnn.load(tmp_path / "model")


def test_adapt_keeps_the_adapter_the_further_heads_and_the_settings(with_further_heads, tmp_path):
    rows = [(*pair[:2], VERDICTS[pair[2]]) for pair in PAIRS]
    table = write_table(tmp_path / "rows.csv", rows, ("premise", "hypothesis", "label"))
    assert main(["adapt", with_further_heads, str(table), "--output", str(tmp_path / "out"), "epochs=1"]) == 0
    before, after = read_manifest(Path(with_further_heads)), read_manifest(tmp_path / "out/model")
    assert (after.adapter, after.checker) == (before.adapter, before.checker)
    assert after.heads[0].targets == before.heads[0].targets and after.fingerprint != before.fingerprint


def test_a_corrections_weights_read_the_mean_of_the_adapters_vectors(with_further_heads):
    engine, seen = load_engine(with_further_heads, Options()), []
    windows = [one for _, own in Checker(engine).gather("Gout.", ["Gout.", "No new asthma."]) for one in own]
    engine.system.model.adapter.register_forward_hook(lambda *call: seen.append(call[-1].mean(0).numpy()))
    before = [
        logit(1 - Checker(engine).reader.answer([one])[0].probabilities["supported"]) for one in windows
    ]
    weights = np.linspace(-0.3, 0.4, 8)
    expected, settings = before + np.array(seen) @ weights, engine.manifest.checker
    settings["corrections"] = [{"weights": weights.tolist()}]
    after = [logit(1 - one.probabilities["supported"]) for one in Checker(engine).reader.answer(windows)]
    assert after == pytest.approx(expected, abs=1e-4) and after != pytest.approx(before, abs=1e-2)
    settings["corrections"] = [{"weights": [1, 2]}]
    with pytest.raises(biomtdnn.BiomtdnnError, match="another model's adapter"):
        Checker(engine).reader.answer(windows)


def facts_read(engine, note, statement):
    [[_, [window]]] = Checker(engine).gather(note, [statement])
    return {fact.text: fact.meaning for fact in engine.facts(window.example)}


@pytest.mark.parametrize(
    ("far_above", "line", "statement", "term"),
    [
        ("A 3-month-old boy.", "BP 80/50.", "The patient has hypotension.", "BP 80/50"),
        ("A 3-month-old boy.", "Heart rate 140.", "He has tachycardia.", "Heart rate 140"),
        ("He has a cold hand failure (CHF).", "His CHF is stable.", "He has heart failure.", "CHF"),
    ],
)
def test_a_fact_is_read_from_the_whole_note(stock, far_above, line, statement, term):
    engine = load_engine(stock, Options(terminology="embedded"))
    alone = facts_read(engine, f"A man.\n{WARD_ROUNDS}{line}", statement)
    in_context = facts_read(engine, f"{far_above}\n{WARD_ROUNDS}{line}", statement)
    assert term in alone and in_context.get(term) != alone[term]


@pytest.mark.parametrize(
    "table",
    [
        "Potassium (mmol/L): 6.5",
        "Test | Range | Result\nPotassium | 3.5-5.0 | 6.5",
        "Test | Units | Result\nPotassium | mmol/L | 6.5",
        "Potassium | 6.5 | mmol/L | 3.5-5.0",
    ],
)
def test_a_reworded_row_gets_its_fact_after_its_value(stock, table):
    [(text, meaning)] = facts_read(load_engine(stock, Options()), table, "She has hyperkalemia.").items()
    assert meaning == "hyperkalemia" and text.endswith(("6.5", "6.5 mmol/L"))


def test_a_model_keeps_its_answers_when_the_package_changes_its_lists(run, monkeypatch, tmp_path):
    def windows(folder):
        note = f"{WARD_ROUNDS}Ten cigarettes.\n{WARD_ROUNDS}On Lasix.\n{WARD_ROUNDS}"
        summary = "She is a smoker. She is on furosemide. She denies fever or cough."
        gathered = Checker(load_engine(folder, Options())).gather(note, summary)
        return [window.example for _, own in gathered for window in own]

    folder = run(epochs=1) / "model"
    before, rules, lists = windows(folder), TextRules.built_in(), FactLists.read()
    emptied = {
        name: replace(getattr(rules, name), text="") for name in ("related_words_list", "claim_words_list")
    }
    replace(rules, **emptied).write(tmp_path / "edited")
    replace(
        lists, glossary_text=lists.glossary_text.replace("Lasix", "Blorp").replace("lasix", "blorp")
    ).write(tmp_path / "edited/facts")
    monkeypatch.setattr("biomtdnn.text.rules.rule_set._BUILT_IN", tmp_path / "edited")
    monkeypatch.setattr(FactLists.read.__func__, "__defaults__", (tmp_path / "edited/facts", None))
    assert windows(folder) == before

    manifest = json.loads((folder / "biomtdnn.json").read_text())
    narrow = manifest | {"checker": manifest["checker"] | {"most_evidence": 1}}
    (folder / "biomtdnn.json").write_text(json.dumps(narrow))
    assert windows(folder) != before
    for name in ("rules", "facts"):  # as in a model from before the lists were saved
        shutil.rmtree(folder / name)
    (folder / "biomtdnn.json").write_text(json.dumps(manifest | {"checksums": {}}))
    assert windows(folder) != before


@pytest.mark.hub
def test_a_real_model_checks_a_note():
    note = (
        f"A 3-month-old boy with a cough.\n{WARD_ROUNDS}BP 80/50.\nHe takes amoxicillin 125 mg twice a day.\n"
        "X-ray of the left wrist: fracture cannot be excluded."
    )
    summary = (
        "He has a cough. He takes\namoxicillin 125 mg BID. He takes amoxicillin 250 mg. He has diabetes.\n"
        "The patient has hypotension.\n\nASSESSMENT AND PLAN\nFracture cannot be excluded."
    )
    try:
        require_reachable(name := "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
    except biomtdnn.BiomtdnnError as error:
        pytest.skip(str(error))
    verdicts = biomtdnn.load(name).verify(note, summary)
    assert [one.label == "supported" for one in verdicts] == [True, True, False, False, False, True]


def test_a_plain_pair_gets_no_facts_from_sharing_a_batch_with_the_checker(stock):
    engine = load_engine(stock, Options())
    [[_, [window]]] = Checker(engine).gather("Sodium 121.", ["She has hyponatremia."])
    plain = replace(window.example, excerpt=None)
    together, alone = (engine.score("nli", batch).scores for batch in ([plain, window.example], [plain]))
    assert together[0] == pytest.approx(alone[0], abs=1e-5) and together[1] != pytest.approx(
        alone[0], abs=1e-5
    )
