import csv
import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from biomtdnn.cli.main import main
from biomtdnn.reports.leaderboard.leaderboard_page import Axis
from tests.reports.invented import examples, guesses, scored, task, write_run

RESULTS = Path(__file__).parents[3] / "results"
NAME = r"""[=A] <script>alert("x")</script> 50% & $a_b^c$ #{1} ~ \input{x} -- it's `|"""
LABELS = ("<img src=x>", "a&b", '"></svg>')


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, gold = tmp_path_factory.mktemp("runs"), np.arange(60) % 3
    spec = task(labels=LABELS, name="<i>my_task</i>")
    history = [
        {"loss": {spec.name: loss}, "dev": {spec.name: {"accuracy": accuracy}}}
        for loss, accuracy in ((1.0, 0.5), (0.6, 0.7), (0.2, 0.6))
    ]
    for system, accuracy, terminology in ((NAME, 0.9, "<u>terms</u>"), ("Plain", 0.5, None)):
        for seed in (1, 2):
            linked = gold > 0 if terminology else None
            split = scored(spec, examples(gold, LABELS), guesses(gold, accuracy, seed), linked)
            splits = {"dev": split, "test": split}
            write_run(folder, system, spec, splits, seed, terminology, history=history, best_epoch=2)
    assert main(["leaderboard", str(folder)]) == 0
    return folder


def measured(folder):
    return [
        row["scores"]["test"] for row in json.loads((folder / "leaderboard.json").read_text())["measured"]
    ]


def test_the_page_shows_names_as_text_and_fetches_nothing(folder):
    page = Page((folder / "leaderboard.html").read_text())
    assert not {"script", "img", "i", "u"} & {tag for tag, _ in page.tags}
    assert {NAME, *LABELS, "<i>my_task</i>", "<u>terms</u> concepts"} <= set(page.texts)
    places = [values[key] for _, values in page.tags for key in ("href", "src") if key in values]
    assert places and all(place.startswith(("#", "data:")) for place in places)


def test_the_page_draws_the_confusion_matrix_and_each_seeds_curves(folder):
    text = (folder / "leaderboard.html").read_text()
    counts = [
        count for label in measured(folder)[0]["labels"].values() for count in label["answers"].values()
    ]
    assert list(map(float, re.findall(r'class="count"[^>]*>([\d.]+)', text)[:9])) == counts
    lines = [values["points"].split() for tag, values in Page(text).tags if tag == "polyline"]
    heights = [[-float(point.split(",")[1]) for point in line] for line in lines if line]
    falling, peaking = [2, 1, 0], [0, 2, 1]
    assert [np.argsort(line).tolist() for line in heights] == [falling, falling, peaking, peaking] * 2


def test_every_format_gives_the_same_figures(folder):
    score = measured(folder)[1]
    low, high, difference = *score["interval"].values(), score["comparison"]["difference"]
    for suffix in ("md", "html", "tex"):
        text = (folder / f"leaderboard.{suffix}").read_text()
        [figures] = re.findall(
            rf"{100 * low:.1f}(?: to|,) {100 * high:.1f}.*?{100 * difference:+.1f}", text, re.S
        )[:1]
        assert "Plain" not in figures  # so they share a row
    with (folder / "leaderboard.csv").open(newline="") as stream:
        row = list(csv.DictReader(stream))[-1]
    assert [float(row[key]) for key in ("low", "high", "difference")] == [low, high, difference]
    assert row["against"] == NAME


def test_latex_escapes_names(folder):
    text = (folder / "leaderboard.tex").read_text()
    assert r"50\% \& \$a\_b\textasciicircum{}c\$ \#\{1\}" in text
    assert r"\input" not in text and "\n[" not in text and "my_task" not in text


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")
def test_latex_compiles_and_prints_the_name(folder, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs,tabularx}\begin{document}"
    (tmp_path / "paper.tex").write_text(
        preamble + (folder / "leaderboard.tex").read_text() + r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True)
    printed = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(word in printed for word in ("[=A]", '<script>alert("x")</script>', "50%", r"\input{x}", "--"))


def test_against_names_the_reference(folder, tmp_path, capsys):
    runs = str(shutil.copytree(folder, tmp_path / "runs"))
    assert main(["leaderboard", runs, "--against", "Plain"]) == 0
    assert [score["comparison"] and score["comparison"]["against"] for score in measured(Path(runs))] == [
        "Plain",
        None,
    ]
    assert main(["leaderboard", runs, "--against", "plane"]) == 1
    assert "Give one of: " + NAME + "; Plain." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("intact", "damaged"),
    [
        ('"right": "', '"right": "1'),
        ('"gold": "0', '"gold": "x'),
        ('"metric": "accuracy"', '"metric": "f1"'),
        ('"history": [', '"history": [3, '),
    ],
)
def test_a_damaged_record_is_named(folder, tmp_path, capsys, intact, damaged):
    (tmp_path / "results.json").write_text(
        (folder / "run-0/results.json").read_text().replace(intact, damaged)
    )
    assert main(["leaderboard", str(tmp_path)]) == 1
    assert f"{tmp_path / 'results.json'} is damaged" in capsys.readouterr().err


def test_the_committed_results_list_without_torch(tmp_path):
    runs = [shutil.copytree(RESULTS / name, tmp_path / name) for name in ("comparison/pretrain", "demo")]
    program = "import sys; from biomtdnn.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    table = subprocess.check_output([sys.executable, "-c", program, "leaderboard", tmp_path], text=True)
    for folder in runs:
        for path in folder.rglob("results.json"):
            run = json.loads(path.read_text())
            assert all(f"| {name} " in table for name in (run["system"], *run["tasks"]))


def test_an_axis_encloses_its_values_in_few_ticks():
    draw = np.random.default_rng(0)
    for _ in range(200):
        values = draw.normal(draw.normal(), 10 ** draw.uniform(-4, 3), draw.integers(1, 5))
        axis = Axis.enclosing(values)
        assert 2 <= len(axis.ticks) <= 7
        assert all(0 <= axis.place(value, 0, 100) <= 100 for value in values)
