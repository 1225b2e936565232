"""Measure on dev splits whether facts in the premise help a stock model, which was never trained on them.

    python -m benchmarks.accuracy.stock_facts > results/facts/stock-dev.json

Only the rows that get a fact are scored, since every other row has the same answer either way.
"""

import argparse
import json
import sys

from scipy.stats import binomtest

from biomtdnn.cli.main import guarded
from biomtdnn.data.tasks import load_task
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.splits import read_split

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LABELLED_BY = {"check-covid": "people", "healthver-sample": "people", "clinical-sample": "a language model"}


def compare(engine: Engine, task: str, data: str | None) -> dict[str, float]:
    [head], examples = engine.manifest.heads, read_split(load_task(task), "dev", data, None).examples
    changed = [example for example in examples if engine.facts(example)]

    def right(reader: Engine) -> set[int]:
        answers = reader.score(head.name, changed).scores.argmax(1)
        return {row for row, answer in enumerate(answers) if head.labels[answer] == changed[row].label}

    plain, with_facts = right(engine.without_knowledge()), right(engine)
    mended, broken = len(with_facts - plain), len(plain - with_facts)
    return {
        "rows": len(examples),
        "rows_with_a_fact": len(changed),
        "of_those_right_without_facts": len(plain),
        "of_those_right_with_facts": len(with_facts),
        "mended": mended,
        "broken": broken,
        "points_gained": round(100 * (mended - broken) / len(examples), 1),
        "exact_mcnemar_p": float(f"{binomtest(mended, mended + broken).pvalue:.2g}")
        if mended + broken
        else 1,
    }


def report(model: str, data: str | None) -> None:
    engine = load_engine(model, Options(device="cpu", terminology="embedded"))
    tasks = {task: {"labelled_by": who, **compare(engine, task, data)} for task, who in LABELLED_BY.items()}
    print(json.dumps({"model": model, "terminology": "embedded", "split": "dev", "tasks": tasks}, indent=2))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    arguments = parser.parse_args()
    return guarded(lambda: report(arguments.model, arguments.data))


if __name__ == "__main__":
    sys.exit(main())
