"""Writes a table of products that was derived from RxNorm as RRF files, for checks without NLM's own.

The table has names and no ids for brands or ingredients, so those ids are invented. It has no classes.
"""

import gzip
import json
import re
from collections import defaultdict
from pathlib import Path

from biomtdnn.errors import BiomtdnnError

TABLE = "rxnorm/rxnorm-data.json.gz"

# The table cut each ingredient out of a product's name, and some kept the words before it.
_STRAY = re.compile(r"^.*\b\d+(?:\.\d+)? (?:hr|ml|actuat|day|mg|unt) ")
_SALT = re.compile(
    r"(?!(?:sodium|potassium|calcium|magnesium|zinc|ferrous|ferric|ammonium|aluminum|silver|barium) )(\S+)"
    r"(?: (?:\w*hydrochloride|sodium|disodium|potassium|calcium|sulfate|acetate|phosphate|citrate|\w*tartrate"
    r"|succinate|maleate|mesylate|besylate|fumarate|\w*bromide|\w*propionate|furoate|hyclate|\w+hydrate))+"
)
_INVERSES = {
    "tradename_of": ("RN", "RB", "has_tradename"),
    "form_of": ("RN", "RB", "has_form"),
    "has_precise_ingredient": ("RO", "RO", "precise_ingredient_of"),
    "has_part": ("RO", "RO", "part_of"),
}


def without_salt(name: str) -> str:
    return found[1] if (found := _SALT.fullmatch(name)) else name


def read_brands(data: Path) -> dict[str, set[str]]:
    """Return each brand's ingredients, with their salts. Generic products are under the empty name."""
    if not (data / TABLE).is_file():
        raise BiomtdnnError(f"{data / TABLE} is missing.")
    brands = defaultdict[str, set[str]](set)
    for product in json.loads(gzip.decompress((data / TABLE).read_bytes()))["concepts"]:
        brand = found[1] if (found := re.search(r"\[(.+)\]$", product["displayName"])) else ""
        brands[brand].update(_STRAY.sub("", name) for name in product["ingredient"].split(";"))
    return dict(brands)


def write_release(brands: dict[str, set[str]], folder: Path) -> Path:
    """Write RXNCONSO.RRF and RXNREL.RRF in the layout of the prescribable release."""
    ids: dict[tuple[str, str], int] = {}
    relations: set[tuple[int, str, int]] = set()

    def id_of(kind: str, name: str) -> int:
        return ids.setdefault((kind, name), len(ids) + 1)

    for brand, names in sorted(brands.items()):
        bases = sorted(set(map(without_salt, names)))
        parts = [id_of("IN", name) for name in bases]
        salts = {id_of("PIN", name): without_salt(name) for name in sorted(names) if name not in bases}
        relations.update((salt, "form_of", id_of("IN", base)) for salt, base in salts.items())
        if brand:
            relations.update((id_of("BN", brand), "tradename_of", part) for part in parts)
            relations.update((id_of("BN", brand), "has_precise_ingredient", salt) for salt in salts)
        if brand and len(parts) > 1:
            relations.update((id_of("MIN", " / ".join(bases)), "has_part", part) for part in parts)
    atoms = [
        f"{id}|ENG||||||{id}|{id}|{id}||RXNORM|{kind}|{id}|{name}||N|4096|\n"
        for (kind, name), id in ids.items()
    ]
    rows: list[str] = []
    for subject, relation, target in sorted(relations):
        forward, backward, inverse = _INVERSES[relation]
        rows.append(f"{target}||CUI|{forward}|{subject}||CUI|{relation}|{len(rows)}||RXNORM|||||4096|\n")
        rows.append(f"{subject}||CUI|{backward}|{target}||CUI|{inverse}|{len(rows)}||RXNORM|||||4096|\n")
    (folder / "rrf").mkdir(parents=True, exist_ok=True)
    (folder / "rrf" / "RXNCONSO.RRF").write_text("".join(atoms), encoding="utf-8")
    (folder / "rrf" / "RXNREL.RRF").write_text("".join(rows), encoding="utf-8")
    return folder
