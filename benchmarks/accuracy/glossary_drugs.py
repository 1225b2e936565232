"""Check the classes that the glossary gives to drugs against the FDA's product file.

    python -m benchmarks.accuracy.glossary_drugs --output results/glossary-drugs.json

The data folder holds fda/brand_ingredient_class.tsv. A drug agrees if the FDA's classes bear out each of its
classes that glossary_drugs.yaml can check. A brand agrees if it shares a meaning with its one ingredient.
"""

import argparse
import csv
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import yaml

from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.facts.glossary import entries
from biomtdnn.knowledge.facts.sources import BUILT_IN

Product = dict[str, str]  # a row of the FDA's table


def glossary_drugs(path: Path) -> dict[str, tuple[str, ...]]:
    """Return the meanings of each term in the glossary's part on drugs."""
    part = path.read_text(encoding="utf-8").partition("## Drugs")[2].partition("\n## ")[0]
    return {term.lower(): meanings.same + meanings.broader for term, meanings in entries(part)}


def read_products(data: Path) -> dict[str, Product]:
    """Return the products by name. A generic drug is also listed without its salt, as "warfarin" is."""
    path = data / "fda" / "brand_ingredient_class.tsv"
    if not path.is_file():
        raise BiomtdnnError(f"{path} is missing.")
    with path.open(encoding="utf-8", newline="") as stream:
        products = {row["name"]: row for row in csv.DictReader(stream, delimiter="\t")}
    for name, row in list(products.items()):
        if row["ingredients"] == name and len(name.split()) == 2:
            products.setdefault(name.split()[0], row)
    return products


def class_patterns() -> dict[str, str]:
    patterns = defaultdict(list)
    for phrases, pattern in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items():
        for phrase in phrases.split(", "):
            patterns[phrase].append(pattern)
    return {phrase: "|".join(options) for phrase, options in patterns.items()}


def compare(drugs: dict[str, tuple[str, ...]], products: dict[str, Product]) -> dict:
    patterns, listed = class_patterns(), {drug: products[drug] for drug in drugs if drug in products}
    checked, unconfirmed, brands, strays = 0, {}, 0, {}
    for drug, product in listed.items():
        claims = [phrase for phrase in drugs[drug] if phrase in patterns and product["classes"]]
        checked += bool(claims)
        if failed := [claim for claim in claims if not re.search(patterns[claim], product["classes"], re.I)]:
            unconfirmed[drug] = {"glossary": failed, "fda": product["classes"]}
        spellings = (product["ingredients"], *product["ingredients"].split())
        ingredient = next((one for one in spellings if one in drugs), None)
        if product["is_brand"] == product["n_ingredients"] == "1" and ingredient not in (None, drug):
            brands += 1
            if {ingredient, *drugs[ingredient]}.isdisjoint(drugs[drug]):
                strays[drug] = product["ingredients"]
    return {
        "glossary_drugs": len(drugs),
        "in_the_fda_file": len(listed),
        "classes": {"checked": checked, "agree": checked - len(unconfirmed), "unconfirmed": unconfirmed},
        "brands": {"checked": brands, "agree": brands - len(strays), "unlike_their_ingredient": strays},
    }


def report(data: Path | None, glossary: Path, output: Path | None) -> None:
    if data is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    text = json.dumps(compare(glossary_drugs(glossary), read_products(data)), indent=2)
    print(text)
    if output:
        write_text(output, text + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    parser.add_argument("--glossary", type=Path, default=BUILT_IN / "glossary.txt", help="such as a model's")
    parser.add_argument("--output", type=Path, help="also write the results to this file")
    args = parser.parse_args()
    return guarded(lambda: report(data_folder(args.data), args.glossary, args.output))


if __name__ == "__main__":
    sys.exit(main())
