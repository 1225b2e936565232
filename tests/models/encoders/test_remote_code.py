"""A model's own code is never run, whatever standard input says."""

import ast
import io
import json
import shutil
from pathlib import Path

import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.models.baselines.logistic import load_embedder
from biomtdnn.models.encoders.pretrained import load_pretrained

ROOT = Path(__file__).parents[3]
LOADERS = ("from_pretrained", "from_config", "transformers.pipeline", "SentenceTransformer", "CrossEncoder")
OWN_CODE = {
    "config": {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}},
    "tokenizer_config": {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", "own.Own"]}},
}


@pytest.mark.parametrize(
    ("file", "load"),
    [
        *(("config", load) for load in (biomtdnn.load, load_pretrained, load_embedder)),
        ("tokenizer_config", load_pretrained),
    ],
)
def test_a_piped_yes_runs_no_code(encoder, tmp_path, monkeypatch, file, load):
    folder = shutil.copytree(encoder("llama"), tmp_path / "own")
    path = folder / f"{file}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | OWN_CODE[file]))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr("sys.stdin", rows := io.StringIO("y\n"))
    with pytest.raises(BiomtdnnError, match="never runs") as refusal:
        load(str(folder))
    assert "trust_remote_code" not in str(refusal.value)  # there is no such option to give
    assert rows.read() == "y\n"
    assert not (tmp_path / "ran").exists()


def test_every_call_that_loads_a_model_refuses_its_code():
    files = [path for part in ("biomtdnn", "benchmarks", "scripts") for path in (ROOT / part).rglob("*.py")]
    texts = {path: text for path in files if any(map((text := path.read_text()).__contains__, LOADERS))}
    calls = {
        f"{path.relative_to(ROOT)}:{node.lineno}": list(map(ast.unparse, node.keywords))
        for path, text in texts.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(LOADERS)
    }
    assert calls
    assert [place for place, given in calls.items() if "trust_remote_code=False" not in given] == []
