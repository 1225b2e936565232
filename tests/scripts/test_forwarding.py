"""The paths in scripts/ reach the benchmarks from any working folder."""

import os
import re
import subprocess
import sys

import pytest

from tests.cli.make import ROOT

FORWARDERS = [path for path in sorted(ROOT.glob("scripts/*.py")) if "forwards to" in path.read_text()]


def run(folder, *command, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | variables
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_a_forwarder_passes_on_its_arguments_and_the_exit_status(tmp_path):
    done = run(tmp_path, sys.executable, ROOT / "scripts/eval_linker.py", "--data", ".", "--splits", "test")
    assert done.returncode == 1
    assert "CDR_TestSet.PubTator.txt.gz is missing" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_forwarded_benchmark_can_start_its_own_processes(tmp_path):
    done = run(tmp_path, sys.executable, ROOT / "scripts/bench_vectors.py", "--words", "5")
    assert done.returncode == 0, done.stderr
    assert '"words": 5' in done.stdout


def test_the_shell_script_passes_on_its_arguments(tmp_path):
    (tmp_path / "biomtdnn").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 3\n')
    (tmp_path / "biomtdnn").chmod(0o755)
    script, path = ROOT / "scripts/baselines_on_public_data.sh", f"{tmp_path}:{os.environ['PATH']}"
    done = run(tmp_path, "sh", script, "my vectors.txt", "out", PATH=path)
    assert done.returncode == 3
    assert {"word_vectors=my vectors.txt", "output=out/snli/esim"} <= set(done.stdout.splitlines())


def test_the_readme_pairs_each_forwarder_with_its_benchmark():
    rows = re.findall(
        r"^\| `([\w.]+)` \|.*\| `(\w+\.py)` \|$", (ROOT / "scripts/README.md").read_text(), re.M
    )
    imported = {re.findall(r"from benchmarks\.(\S+)", p.read_text())[0]: p.name for p in FORWARDERS}
    assert imported and dict(rows) == imported


def test_verify_names_a_missing_model_without_a_traceback(tmp_path):
    (tmp_path / "check_covid").mkdir()
    (tmp_path / "check_covid/corpus.json").touch()
    done = run(tmp_path, sys.executable, ROOT / "scripts/eval_verify.py", "./nowhere", "--data", ".")
    assert done.returncode == 1
    assert "nowhere" in done.stderr and "Traceback" not in done.stderr
