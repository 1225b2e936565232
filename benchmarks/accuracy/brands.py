"""Measure what RxNorm adds to the checker, where a source and a statement call one drug by two names.

    python -m benchmarks.accuracy.brands made-up --output results/brands/made-up.json
    python -m benchmarks.accuracy.brands real --output results/brands/real.json

`made-up` puts drugs that are drawn by seed into fixed sentences. `real` takes the notes of
tasks/real-errors: it counts, without a model, the faithful sentences that rename a drug, and then checks
each dev sentence for which RxNorm changes what the model reads. The data folder holds rxnorm/.
"""

import argparse
import gc
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from benchmarks.corpora.rxnorm_table import read_brands, without_salt, write_release
from biomtdnn.checking.checker import Checker, Gathered
from biomtdnn.cli.main import guarded
from biomtdnn.data.real_errors import read_labelled_notes
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder, model_path
from biomtdnn.files.storage import write_text
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.knowledge.facts.glossary import entries
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.models.manifest import read_manifest

Models = dict[str, Callable[..., Engine]]  # each loads the model, without RxNorm or with it

_SOURCES = (
    "Seen for a routine visit, and feels well. She works in a library and walks there daily. She takes "
    "{other} in the morning. No fever, cough or weight loss. Lungs are clear. We reviewed her treatment. "
    "She was started on {drug} last month. She does not smoke. Return in three months.",
    "[doctor] hi , how have you been ?\n[patient] pretty good , busy at work .\n[doctor] are you still on "
    "{other} ?\n[patient] yes i am .\n[doctor] any fever or cough ?\n[patient] no .\n[doctor] okay . today "
    "i am going to prescribe {drug} for you .\n[patient] sounds good .\n[doctor] see you in three months .",
)
_STATEMENTS = ("She was recently started on {}.", "The doctor prescribed {}.")


class Case(NamedTuple):
    """A made-up source with a true and a false statement, which differ only in the drug."""

    brand: str
    source_has: str  # "brand" or "ingredient"; the statements have the other kind of name
    wrong_drug: str  # "random" or "look-alike"
    source: str
    true: str
    false: str


def made_up_cases(brands: dict[str, set[str]], count: int, seed: int) -> Iterator[Case]:
    """Draw brands of one ingredient, which the brand's name does not give away."""
    bases = {brand: set(map(without_salt, names)) for brand, names in sorted(brands.items()) if brand}
    single = {brand: min(own) for brand, own in bases.items() if len(own) == 1}
    single = {b: own for b, own in single.items() if own.count(" ") < 2 and own.split()[0] not in b.lower()}
    brand_of, draw = {own: brand for brand, own in single.items()}, random.Random(seed)
    for number, brand in enumerate(draw.sample(list(single), count)):
        has_brand, layout, looks_alike = (number >> bit & 1 for bit in range(3))
        own = single[brand]
        others = [name for name in brand_of if set(name.split()).isdisjoint(own.split())]
        other, wrong = draw.sample(others, 2)
        if looks_alike:
            wrong = process.extractOne(own, [name for name in others if name != other], scorer=fuzz.ratio)[0]
        said, true, false = (brand, own, wrong) if has_brand else (own, brand, brand_of[wrong])
        source = _SOURCES[layout].format(drug=said.lower() if layout else said, other=other)
        kinds = "brand" if has_brand else "ingredient", "look-alike" if looks_alike else "random"
        yield Case(brand, *kinds, source, *map(_STATEMENTS[layout].format, (true, false)))


def _passed(checker: Checker, cases: list[Case]) -> list[bool]:
    gathered = [one for case in cases for one in checker.gather(case.source, [case.true, case.false])]
    return [not verdict.flagged for verdict in checker.decide(gathered)]


def measure_made_up(models: Models, cases: list[Case]) -> dict[str, Any]:
    listed = {term.lower() for term, _ in entries(FactLists.read().glossary_text)}
    results: dict[str, Any] = {
        "brands": len(cases),
        "in_the_glossary": sum(case.brand.lower() in listed for case in cases),
    }
    for name, load in models.items():
        passed, counts, mistakes = _passed(Checker(load()), cases), Counter[str](), []
        for case, true, false in zip(cases, passed[::2], passed[1::2], strict=True):
            counts[f"true passed, source has the {case.source_has}"] += true
            counts[f"false passed, {case.wrong_drug} drug"] += false
            mistakes += [f"{case.brand}: {case.true}"] * (not true) + [f"{case.brand}: {case.false}"] * false
        results[name] = dict(sorted(counts.items())) | {"mistakes": mistakes}
    return results


def count_renamed(release: Path, data: Path, split: str) -> dict[str, Any]:
    """Find faithful sentences with a drug that the transcript has only under its other name."""
    rxnorm = open_terminology(release)
    linker, faithful, with_drug, renamed = open_linker(rxnorm), 0, 0, []
    heard_in = cache(lambda transcript: linker.link([transcript])[0])
    for note in read_labelled_notes(split, data):
        texts = [note.text[one.start : one.end] for one in note.sentences if one.label == "supported"]
        heard, written = heard_in(note.transcript), linker.link(texts)
        faithful, with_drug = faithful + len(texts), with_drug + sum(map(bool, written))
        for mentions in written:
            unsaid = [one for one in mentions if one.text.lower().split()[0] not in note.transcript.lower()]
            pairs = {
                f"{said.text} as {one.text}".lower()
                for one in unsaid
                for said in heard
                if rxnorm.relation(said.id, one.id) in ("ancestor", "descendant")
            }
            renamed += sorted(pairs)[:1]
    return {"faithful": faithful, "with_a_drug": with_drug, "renamed": len(renamed), "as": Counter(renamed)}


def _as_read(engine: Engine, one: Gathered) -> list[object]:
    """Give all that a verdict depends on: each claim's evidence and facts, and what code found."""
    examples = [window.example for window in one.windows]
    mismatches = [window.mismatch for window in one.windows]
    return [[example.first for example in examples], list(map(engine.facts, examples)), mismatches]


def measure_real(models: Models, data: Path) -> dict[str, Any]:
    visits, kinds = defaultdict[str, list[str]](list), list[str]()
    for note in sorted(read_labelled_notes("dev", data), key=lambda note: note.visit):
        labelled = [one for one in note.sentences if one.label]
        visits[note.transcript] += [note.text[one.start : one.end] for one in labelled]
        kinds += ["faithful" if one.label == "supported" else "wrong" for one in labelled]

    def read(engine: Engine) -> list[tuple[Gathered, list[object]]]:
        checker = Checker(engine)
        gathered = (one for transcript, texts in visits.items() for one in checker.gather(transcript, texts))
        return [(one, _as_read(engine, one)) for one in gathered]

    rows = {name: read(load(second_reader="none")) for name, load in models.items()}
    pairs = enumerate(zip(*rows.values(), strict=True))
    changed = [row for row, ((_, without), (_, with_rxnorm)) in pairs if without != with_rxnorm]
    counts = Counter(kinds) + Counter(f"{kinds[row]}, read differently" for row in changed)
    for name, load in models.items():
        verdicts = list(Checker(load()).decide(rows[name][row][0] for row in changed))
        for row, verdict in zip(changed, verdicts, strict=True):
            counts[f"{kinds[row]}, read differently, flagged {name}"] += verdict.flagged
    return dict(sorted(counts.items()))


def _load(model: str, terminology: Path | None, second_reader: str | None = None) -> Engine:
    gc.collect()  # one checker takes 4 GB, so the last must be gone
    return load_engine(model, Options(terminology=terminology, second_reader=second_reader))


def run(arguments: argparse.Namespace) -> None:
    if (data := data_folder(arguments.data)) is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    brands = read_brands(data)
    with tempfile.TemporaryDirectory() as scratch:
        release = write_release(brands, Path(scratch))
        given = {"without RxNorm": None, "with RxNorm": release}
        models: Models = {name: partial(_load, arguments.model, own) for name, own in given.items()}
        if arguments.sentences == "real":
            results = {split: count_renamed(release, data, split) for split in ("train", "dev")}
            results["checked on dev"] = measure_real(models, data)
        else:
            cases = list(made_up_cases(brands, arguments.brands, arguments.seed))
            results = {"seed": arguments.seed} | measure_made_up(models, cases)
    text = json.dumps({"model": read_manifest(model_path(arguments.model)).fingerprint} | results, indent=2)
    print(text)
    if arguments.output:
        write_text(arguments.output, text + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sentences", choices=("made-up", "real"))
    parser.add_argument("--model", default="checker")
    parser.add_argument("--brands", type=int, default=64, help="how many to draw (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    parser.add_argument("--output", type=Path, help="also write the results to this file")
    return guarded(lambda: run(parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
