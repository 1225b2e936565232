"""Train both papers' systems on MedNLI, and print their tables with measured figures beside published ones.

`make paper-tables` runs this.
"""

import argparse
import sys
from pathlib import Path

from biomtdnn.cli.main import guarded
from biomtdnn.cli.training import is_main_process
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import write_text
from biomtdnn.training.config_files import parse_overrides
from papers.grid import Grid, Inputs
from papers.tables import paper_tables


def run(arguments: argparse.Namespace) -> None:
    if not (arguments.seeds.isdecimal() and int(arguments.seeds)):
        raise BiomtdnnError(f"SEEDS is how many seeds to run, such as 5, not '{arguments.seeds}'.")
    grid = Grid(
        Inputs(
            recipe=arguments.recipe,
            seeds=int(arguments.seeds),
            mednli=arguments.mednli,
            mediqa=arguments.mediqa,
            graph=arguments.snomed or arguments.umls,
            definitions=arguments.umls or arguments.snomed,
            vectors=Path(arguments.vectors).expanduser() if arguments.vectors else None,
            overrides=parse_overrides(arguments.overrides),
        )
    )
    grid.complete(tidy=is_main_process())
    if is_main_process():
        text = paper_tables(grid)
        write_text(grid.output / "tables.md", text)
        print(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="paper", help="MT-DNN's")
    parser.add_argument("--mednli", help="PhysioNet's zip or folder (default: mednli/ in the data folder)")
    parser.add_argument("--mediqa", help="PhysioNet's zip or folder of the MEDIQA test set")
    parser.add_argument("--snomed", help="for paths, and for definitions if there is no --umls")
    parser.add_argument("--umls", help="for definitions, and for paths if there is no --snomed")
    parser.add_argument("--vectors", help="a folder of word-vector files; see docs/train/baselines.md")
    parser.add_argument("--seeds", default="5")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    return guarded(lambda: run(arguments))


if __name__ == "__main__":
    sys.exit(main())
