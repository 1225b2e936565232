"""`make paper-tables`, on invented files."""

import io
import json
import runpy
import statistics
import sys

import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.knowledge.linking.metamap import write_metamap_input
from biomtdnn.training.config_files import parse_overrides
from papers.grid import Grid, Inputs
from tests.cli.make import ROOT, make
from tests.data.invented import invented_rows, write_mediqa_zip, write_mednli_zip
from tests.knowledge.invented import CUI, rf2_tables, write_rf2_zip, write_rrf
from tests.tiny import write_vectors


def row(text, *start):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    [found] = [cells for cells in rows if tuple(cells[: len(start)]) == start]
    return found[len(start) :]


def percent(values):
    return f"{100 * statistics.fmean(values):.1f} ± {100 * statistics.stdev(values):.1f}"


@pytest.fixture
def tiny(encoder, tiny_tasks, tmp_path):
    return [
        *(f"output={tmp_path / 'runs'}", f"encoder={encoder()}", "epochs=1", "hidden_size=8"),
        "overlap=keep",  # the tiny tasks have the invented MedNLI's pairs
        *(f"pretrain.tasks={tiny_tasks['nli']}", f"mtdnn.pretrain.tasks={','.join(tiny_tasks.values())}"),
    ]


@pytest.fixture
def script(tiny, tmp_path, monkeypatch, capsys):
    """What make runs, without the wait for a new process. Gives its status, output and log."""
    mednli = write_mednli_zip(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["paper_tables.py", f"--mednli={mednli}", "--seeds=1", *arguments])
        return runpy.run_path(str(ROOT / "scripts/paper_tables.py"))["main"](), *capsys.readouterr()

    return run


def grid(*settings):
    absent = dict.fromkeys(("mednli", "mediqa", "graph", "definitions", "vectors"))
    return Grid(Inputs(recipe="paper", seeds=1, overrides=parse_overrides(settings), **absent))


def write_metamap_output(path, splits):
    """MMI output that finds only fever, with its input appended."""
    given = io.StringIO()
    rows = [row for split in splits for row in invented_rows(split)]
    write_metamap_input([row[key] for row in rows for key in ("sentence1", "sentence2")], given)
    found = [
        f'{id}|MMI|9.0|Fever|{CUI["Fever"]}|[sosy]|["Fever"-tx-1-"fever"-noun-0]|TX|{text.index("fever")}/5|\n'
        for id, text in (line.split("|") for line in given.getvalue().splitlines())
        if "fever" in text
    ]
    path.write_text("".join(found) + given.getvalue())


def test_the_grid_runs_once_and_prints_each_runs_own_figure(tiny, script, snomed, tmp_path):
    (tmp_path / "vectors").mkdir()
    for seed, name in enumerate(("glove.840B.300d.txt", "MIMIC.vec", "glove-pubmed.vec")):
        write_vectors(tmp_path / "vectors" / name, seed=seed)
    mediqa, runs = write_mediqa_zip(tmp_path), tmp_path / "runs"
    inputs = {"mednli": write_mednli_zip(tmp_path), "snomed": snomed, "seeds": 2}
    inputs |= {"mediqa": mediqa, "vectors": tmp_path / "vectors"}
    variables = [f"{name.upper()}={value}" for name, value in inputs.items()]
    done = make("paper-tables", *variables, f"SET={' '.join(tiny)}")
    assert done.returncode == 0, done.stderr

    def scores(place, split):
        results = [json.loads((runs / place / f"seed-{n}/results.json").read_text()) for n in (1, 2)]
        return percent([run["tasks"]["mednli"]["splits"][split]["metrics"]["accuracy"] for run in results])

    models = [biomtdnn.load(runs / f"mtdnn-knowledge/seed-{n}/model") for n in (1, 2)]
    challenge = percent([m.evaluate("mediqa-nli", location=mediqa)["metrics"]["accuracy"] for m in models])
    found = row(done.stdout, "MT-DNN + knowledge")
    assert found[:4] == [scores("mtdnn-knowledge", "dev"), "81.2", challenge, "81.3"]
    assert found[6].endswith("glove-pubmed.vec") and row(done.stdout, "MT-DNN")[-1] == "none"
    found = row(done.stdout, "fastText (MIMIC-III)", "ESIM + definitions")
    assert found[:4] == [scores("mimic/esim-definitions", "test"), "77.8", "2", "MIMIC.vec"]
    assert row(done.stdout, "LSTM")[:2] == [scores("mimic/lstm-no-attention", "dev"), "77.8"]
    assert row(done.stdout, "fastText (BioASQ)", "ESIM")[:2] == ["not run", "73.3"]
    assert "probably MedNLI test scores" in done.stdout
    tables = list(runs.rglob("word_vectors.safetensors"))
    assert len(tables) > 20 and len({path.stat().st_ino for path in tables}) == 3

    status, out, log = script(*(f"--{name}={value}" for name, value in inputs.items()), *tiny)
    assert (status, out) == (0, done.stdout) and "finished already" in log and "World size" not in log
    assert (runs / "tables.md").read_text() == out[:-1]


def test_a_snomed_without_definitions_leaves_only_those_rows_out(script, tiny, word_vectors, tmp_path):
    tables = rf2_tables()
    del tables["definition"]
    snomed = write_rf2_zip(tmp_path, tables)
    status, text, log = script(f"--snomed={snomed}", *tiny, "epochs=0", f"word_vectors={word_vectors}")
    assert status == 0, log
    assert row(text, "GloVe (Common Crawl)", "ESIM + definitions")[0] == "not run" and "Give UMLS=" in text
    assert row(text, "GloVe (Common Crawl)", "ESIM")[2:4] == ["1", "tiny.txt"]
    assert row(text, "MT-DNN + knowledge")[0][0].isdigit()


def test_the_umls_alone_serves_with_metamaps_links(script, tiny, tmp_path):
    linked = tmp_path / "linked.mmi"
    arguments = [f"--umls={write_rrf(tmp_path / 'umls')}", f"--mediqa={write_mediqa_zip(tmp_path)}", *tiny]
    arguments += ["epochs=0", f"knowledge.linker={linked}"]
    write_metamap_output(linked, ("train", "dev", "test"))
    status, _, log = script(*arguments)
    assert status == 1 and "must cover MEDIQA's texts" in log and not (tmp_path / "runs").exists()

    write_metamap_output(linked, ("train", "dev", "test", "mediqa"))
    status, text, log = script(*arguments)
    assert status == 0, log
    found = row(text, "MT-DNN + knowledge")
    assert found[2][0].isdigit() and found[6].endswith("its word-piece vectors") and "UMLS" in found[7]
    assert "UMLS" in row(text, "BiLSTM with attention")[-1]


def test_a_fault_in_the_last_system_shows_before_the_first_trains(script, tiny, snomed, tmp_path):
    status, _, log = script("--snomed=missing.zip", f"--umls={snomed}", *tiny)
    assert status == 1 and "no terminology at" in log and not (tmp_path / "runs").exists()


def test_the_model_of_make_pretrain_is_used_unless_that_stage_is_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/paper/pretrain/model").mkdir(parents=True)
    usual, changed = (grid(*settings).cells["mtdnn"] for settings in ([], ["mtdnn.pretrain.epochs=2"]))
    assert not usual.earlier and usual.runs[0].init_from == "runs/paper/pretrain/model"
    assert (
        changed.earlier[0].epochs == 2 and changed.runs[0].init_from == f"{changed.earlier[0].output}/model"
    )


@pytest.mark.parametrize("setting", ["tasks=snli", "esim.tasks=snli", "mtdnn.seeds=2", "esim.output=mine"])
def test_a_key_that_the_grid_would_overwrite_is_refused(setting):
    with pytest.raises(BiomtdnnError, match="set by the grid"):
        grid(setting)
