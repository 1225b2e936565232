import json
from types import SimpleNamespace

import pytest

from biomtdnn.cli import review
from biomtdnn.cli.main import main
from tests.checking.fakes import Reader
from tests.reviewing import AllergyFinder, read_sheet


@pytest.fixture
def fake_review(monkeypatch, capsys, tmp_path):
    """Run the review command with a model that supports a statement if the source has all of its words."""
    monkeypatch.setattr(review, "open_model", lambda *_: Reader())
    monkeypatch.setattr("biomtdnn.checking.checker.open_finder", lambda _: AllergyFinder())

    def run(table, *flags, output="out"):
        folder = tmp_path / output
        status = main(["review", "fake", str(table), "--output", str(folder), *map(str, flags)])
        out, log = capsys.readouterr()
        done = SimpleNamespace(status=status, log=log, folder=folder)
        if out:
            done.report, done.sheet = json.loads(out), read_sheet(folder / "summaries.csv")
            done.lines = lambda name: list(map(json.loads, (folder / name).read_text().splitlines()))
        return done

    return run
