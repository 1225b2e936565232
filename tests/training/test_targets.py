"""Several targets on one row, the adapter beside a frozen encoder, and a teacher."""

import csv
import io
import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch
import transformers
from sklearn import metrics

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.data.loading import load_split
from biomtdnn.experiments.dry_runs import dry_run
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.parts import find_parts
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.inference.engines import TorchEngine
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.training.config import TrainConfig
from tests.tiny import LABELS, PAIRS, TEXT_PAIRS, weights
from tests.training.launching import launch
from tests.training.test_mix import updater_for

TARGETS = {
    "verbs": {"type": "words", "weight": 2},
    "opening": {"type": "sentences"},
    "size": {"type": "label", "labels": ["short", "long"], "column": "Length", "weight": 0.5},
}
ADAPTER = {"layers": [1], "width": 16, "depth": 1, "dropout": 0}


def verbs(text):
    return [list(found.span()) for found in re.finditer(r"\bhas\b", text)]


def row(number, premise, hypothesis, label):
    """Each row lacks one of the three targets."""
    own = {"verbs": verbs(hypothesis), "opening": [[0, 5]], "length": ["short", "long"][len(hypothesis) > 30]}
    del own[list(own)[number % 3]]
    return {"premise": f"Seen today. {premise}", "hypothesis": hypothesis, "label": label} | own


ROWS = [row(number, *pair) for number, pair in enumerate(PAIRS)]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    splits = {
        "train": ROWS[:33],
        "dev": ROWS[33:],
        "unlabelled": [one | {"label": None} for one in ROWS[-7:]],
    }
    for name, rows in splits.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows))
    files = {name: f"{name}.jsonl" for name in splits}
    (folder / "nli.yaml").write_text(
        json.dumps({"type": "pair", "labels": LABELS, "targets": TARGETS, "splits": files})
    )
    return str(folder / "nli.yaml")


@pytest.fixture(scope="module", params=[None, ADAPTER], ids=["whole encoder", "adapter"])
def trained(request, settings, task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    changes = {"tasks": [task], "adapter": request.param, "epochs": 8, "learning_rate": 1e-2, "dropout": 0}
    biomtdnn.train("finetune-open", **settings | changes | {"eval_steps": 40}, output=folder)
    return folder


def test_every_head_learns_and_the_results_are_those_of_its_predictions(trained):
    dev = ROWS[33:]
    answers = biomtdnn.load(trained / "model").predict([(one["premise"], one["hypothesis"]) for one in dev])
    recorded = json.loads((trained / "results.json").read_text())["tasks"]["nli"]["splits"]["dev"]["targets"]
    for one, answer in zip(dev, answers, strict=True):
        assert [[span.start, span.end] for span in answer.targets["verbs"].spans] == verbs(one["hypothesis"])
    assert (
        np.mean([[s.text for s in one.targets["opening"].spans] == ["Seen today."] for one in answers]) > 0.8
    )
    sized = [
        (o["length"], a.targets["size"].label) for o, a in zip(dev, answers, strict=True) if "length" in o
    ]
    assert recorded["size"] == {
        "rows": len(sized),
        "accuracy": metrics.accuracy_score(*zip(*sized, strict=True)),
    }
    assert recorded["verbs"]["f1"] == 1


def test_files_of_predictions_have_the_targets_with_offsets_in_the_users_own_cell(trained, tmp_path, capsys):
    (tmp_path / "in.csv").write_text("premise,hypothesis\nSeen today. Fever.,  The patient has fever.\n")
    for form in ("jsonl", "csv"):
        assert main(["predict", str(trained / "model"), str(tmp_path / "in.csv"), "--format", form]) == 0
    line, table = capsys.readouterr().out.split("\n", 1)
    [cells], targets = csv.DictReader(io.StringIO(table.lstrip("\ufeff"))), json.loads(line)["targets"]
    assert [(span["start"], span["text"]) for span in targets["verbs"]["spans"]] == [(14, "has")]
    assert json.loads(cells["target_verbs"]) == targets["verbs"]["spans"]
    assert cells["target_size"] == targets["size"]["label"]


def test_a_later_run_keeps_the_adapter_and_the_targets_heads(trained, run, task):
    again = run(tasks=[task], init_from=str(trained / "model"), encoder=None, epochs=0)
    before, after = weights(trained), weights(again)
    assert before.keys() == after.keys() and all(torch.equal(before[key], after[key]) for key in before)


def test_the_loss_adds_each_weighted_target_over_the_rows_that_have_it(settings, task):
    updater = updater_for(settings, tasks=[task], target_weights={"opening": 0, "size": 3})
    [data], answers = updater.tasks, updater.scores("nli", "train")
    assert list(answers.targets) == ["verbs", "size"]
    total = -answers.scores[np.arange(33), data.targets].sum()
    for one, words, sizes in zip(ROWS, answers.targets["verbs"], answers.targets["size"], strict=False):
        if "verbs" in one:
            gold = [extent in one["verbs"] for extent in words.extents.tolist()]
            total += 2 * metrics.log_loss(gold, words.probabilities, labels=[False, True])
        if "length" in one:
            total -= 3 * np.log(sizes[int(one["length"] == "long")])
    assert updater.update(0, data, np.arange(33))[0].item() == pytest.approx(total / 33, rel=1e-4)


def test_two_processes_train_the_same_heads_as_one(run, settings, task, tmp_path):
    changes = {"tasks": [task], "adapter": ADAPTER, "dropout": 0, "epochs": 1}
    assert [status for status, _ in launch(settings | changes, tmp_path / "two", ranks=2)] == [0, 0]
    one, two = (
        biomtdnn.load(path / "model").predict(TEXT_PAIRS[:3]) for path in (run(**changes), tmp_path / "two")
    )
    for first, second in zip(one, two, strict=True):
        assert first.targets["size"].probabilities == pytest.approx(
            second.targets["size"].probabilities, abs=1e-3
        )


@pytest.mark.parametrize(
    ("cell", "message"),
    [("[[0, 99]]", "within its text"), ("yes", "list of spans"), ("[[1, 2.5]]", "list of spans")],
)
def test_a_span_that_cannot_be_read_is_refused_with_its_row(own_task, cell, message):
    spec = own_task(
        f'premise,hypothesis,label,verbs\na,b c,absent,"{cell}"\n', targets={"verbs": {"type": "words"}}
    )
    with pytest.raises(BiomtdnnError, match=f"line 2.*{message}"):
        load_split(spec, "train")


def test_an_empty_cell_lacks_the_target_and_an_empty_list_marks_nothing(own_task):
    table = "premise,hypothesis,label,verbs\na,b,absent,\na,c,present,[]\n"
    spec = own_task(table, targets={"verbs": {"type": "words"}})
    assert [one.targets for one in load_split(spec, "train").examples] == [None, {"verbs": []}]


def test_a_target_that_no_row_has_is_refused(own_task, run, tmp_path):
    own_task("premise,hypothesis,label,verb\na,b,absent,[]\n", targets={"verbs": {"type": "words"}})
    with pytest.raises(BiomtdnnError, match=r"No training row .* column 'verbs'"):
        run(tasks=[str(tmp_path / "mine.yaml")])


@pytest.mark.parametrize("packing", [True, False])
@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v3"])
def test_a_parts_state_is_the_mean_of_its_tokens_in_stock_transformers(encoder, family, packing):
    stock = load_pretrained(encoder(family), packing)
    examples = [
        Example("1", "No fever. Coughing blood.", "She has 120/80, hemoptysis."),
        Example("2", "A", "b"),
    ]
    pieces, rows = WordPieces(stock.tokenizer, 96, True).encode(examples), np.arange(2)
    with torch.no_grad():
        batch = pack(pieces, rows, torch.device("cpu")), find_parts(examples, pieces).batch(rows)
        states = stock.encoder.eval().part_states(*batch, [1, 2])
        inputs = stock.tokenizer(examples[0].first, examples[0].second, return_tensors="pt")
        layers = transformers.AutoModel.from_pretrained(encoder(family))(**inputs, output_hidden_states=True)
    places = [(0, 0, 9), (0, 10, 25), (1, 0, 3), (1, 4, 7), (1, 8, 14), (1, 16, 26)]
    tokens = [
        {inputs.char_to_token(place, sequence_index=text) for place in range(start, end)} - {None}
        for text, start, end in places
    ]
    expected = [torch.cat(layers.hidden_states[1:])[:, sorted(own)].mean(1) for own in [{0}, *tokens]]
    torch.testing.assert_close(states[:7], torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_a_fact_belongs_to_the_sentence_of_its_term(run, task):
    model = run(tasks=[task], terminology="embedded", knowledge={"method": "facts"}, epochs=0) / "model"
    engine = load_engine(model, Options())
    example = Example(
        "1", "Diaphoretic with SOB. Seen today.", "She is sweating and has shortness of breath."
    )
    assert len(engine.facts(example)) == 2
    features = engine.reader([example])
    last = engine.system.tokenizer.decode(features.pieces.ids[0][features.parts.of_token[0] == 2])
    assert last.replace(" ", "") == "seentoday."


def test_an_adapter_starts_as_the_stock_model_and_never_changes_its_encoder(run, encoder, task):
    stock = encoder(nli_head=True)
    start, end = (
        run(str(n), encoder=stock, tasks=[task], adapter=ADAPTER, epochs=n, calibrate=False) for n in (0, 1)
    )
    for own, its in zip(
        *(biomtdnn.load(one).predict(TEXT_PAIRS[:3]) for one in (start / "model", stock)), strict=True
    ):
        assert own.probabilities == pytest.approx(its.probabilities, abs=1e-5)
    before, after = weights(start), weights(end)
    changed = {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}
    assert changed == {"adapter", "heads", "target_heads"}


def test_an_adapter_reads_its_cues_and_refuses_a_row_that_has_only_others(run, task):
    engine = load_engine(
        run(tasks=[task], adapter=ADAPTER | {"cues": ["said"]}, epochs=1) / "model", Options()
    )
    rows = [Example("1", "a", "b c", cues=own) for own in (None, {"said": [0, 0]}, {"said": [1, 0]})]
    without, zero, one = engine.score("nli", rows).targets["size"]
    assert without == pytest.approx(zero, abs=1e-6) and without != pytest.approx(one, abs=1e-4)
    with pytest.raises(BiomtdnnError, match="the cue 'said'"):
        engine.score("nli", [Example("1", "a", "b c", cues={"other": [1, 1]})])


def test_text_that_is_cut_off_has_no_parts(trained):
    engine = load_engine(trained / "model", Options())
    example = Example("1", "Seen today. " * 500, "the patient has fever " * 5000)
    assert len(engine.reader([example]).parts.extents) < engine.manifest.max_length
    [answer] = biomtdnn.load(trained / "model").predict([(example.first, example.second)])
    assert answer.truncated and all(span.end < 500 for span in answer.targets["verbs"].spans)


def test_an_export_has_the_tasks_own_head_unless_it_needs_an_adapter(trained, tmp_path, capsys):
    status = main(["export", str(trained / "model"), str(tmp_path / "out"), "--format=hf"])
    if "adapter.norm.bias" in weights(trained):
        assert status == 1 and "has an adapter" in capsys.readouterr().err
        return
    [own], [its] = (
        biomtdnn.load(one).predict(TEXT_PAIRS[:1]) for one in (trained / "model", tmp_path / "out")
    )
    assert own.probabilities == pytest.approx(its.probabilities, abs=1e-4)


def test_a_dry_run_of_an_adapter_reads_only_one_batch_with_the_encoder(settings, task, tmp_path, monkeypatch):
    calls, encode = [], Encoder.part_states
    monkeypatch.setattr(Encoder, "part_states", lambda *given: calls.append(1) or encode(*given))
    config = TrainConfig.parse(settings | {"tasks": [task], "adapter": ADAPTER, "output": str(tmp_path)}, "")
    assert "All checks passed" in list(dry_run([config]))[-1] and len(calls) == 1


def test_kept_states_spare_a_second_run_the_encoder_and_hold_no_text(run, task, tmp_path, monkeypatch):
    changes = {"tasks": [task], "adapter": ADAPTER, "keep_states": str(tmp_path / "states.sqlite")}
    first = run("first", **changes)
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "part_states", None)
        second = run("second", **changes)
    assert all(torch.equal(value, weights(second)[key]) for key, value in weights(first).items())
    assert b"patient" not in (tmp_path / "states.sqlite").read_bytes()


def test_kept_states_of_another_encoder_are_not_used(run, task, tmp_path, encoder):
    changes = {"tasks": [task], "adapter": ADAPTER, "epochs": 0, "keep_states": str(tmp_path / "states")}
    other = transformers.AutoModel.from_pretrained(encoder())
    other.embeddings.LayerNorm.bias.data += 1
    other.save_pretrained(tmp_path / "other")
    transformers.AutoTokenizer.from_pretrained(encoder()).save_pretrained(tmp_path / "other")
    counts = []
    for name, folder in (("a", encoder()), ("b", str(tmp_path / "other"))):
        run(name, encoder=folder, **changes)
        with closing(sqlite3.connect(tmp_path / "states")) as database:
            counts += database.execute("SELECT count(*) FROM states").fetchone()
    assert counts[1] == 2 * counts[0] > 0


def test_a_student_learns_the_teachers_probabilities_which_are_taken_once(
    run, task, encoder, tmp_path, monkeypatch
):
    teacher, pairs = encoder("roberta", nli_head=True), [(o["premise"], o["hypothesis"]) for o in ROWS[-7:]]
    changes = {"tasks": [task], "teacher": teacher, "keep_states": str(tmp_path / "kept"), "calibrate": False}
    run("first", epochs=0, **changes)
    with monkeypatch.context() as patch:
        patch.setattr(TorchEngine, "score", None)
        learning = {"teacher_weight": 50, "epochs": 40, "eval_steps": 40, "batch_size": 40, "dropout": 0}
        student = run(learning_rate=5e-3, **changes | learning)
    for own, its in zip(
        *(biomtdnn.load(one).predict(pairs) for one in (student / "model", teacher)), strict=True
    ):
        assert own.probabilities == pytest.approx(its.probabilities, abs=0.07)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"teacher": "a/b"}, "split 'unlabelled'"),
        ({"target_weights": {"verb": 1}}, "no task has the target 'verb'"),
        ({"adapter": {"layers": [3]}}, "has 2 layers"),
        ({"adapter": {}, "freeze": 1}, "Unset freeze"),
        ({"adapter": {}, "pair_head": "san"}, "reads each token"),
    ],
)
def test_settings_that_cannot_work_are_refused(run, changes, message):
    with pytest.raises(BiomtdnnError, match=message):
        run(**changes)


def test_an_adapter_with_neighbours_gives_a_row_the_same_answer_in_any_batch(run, task):
    engine = load_engine(
        run(tasks=[task], adapter=ADAPTER | {"neighbours": 2}, epochs=1) / "model", Options()
    )
    short, long = Example("1", "a", "b c"), Example("2", "Seen today.", "the patient has fever and a cough")
    alone, beside = (engine.score("nli", rows).targets["verbs"][0] for rows in ([short], [short, long]))
    assert len(engine.system.model.adapter.convolutions) == engine.manifest.adapter.depth
    assert alone.probabilities == pytest.approx(beside.probabilities, abs=1e-5)
