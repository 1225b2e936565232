"""Train the multi-task model that fine-tuning starts from. `make pretrain` runs this.

    accelerate launch scripts/pretrain_mtl.py [CONFIG] [KEY=VALUE ...]

CONFIG is a built-in recipe (by default, paper), a built-in config or a YAML file.
"""

import argparse
import shlex
import sys
from pathlib import Path

from biomtdnn.cli.main import guarded
from biomtdnn.cli.training import add_dry_run, train
from biomtdnn.training.config_files import builtin_configs


def pretrain(words: list[str], dry_run: bool) -> None:
    config = words.pop(0) if words and "=" not in words[0] else "paper"
    is_recipe = f"pretrain-{config}" in builtin_configs()

    def fine_tuning(model: Path) -> dict[str, str]:
        start = f"SET=init_from={shlex.quote(str(model))}"  # make hands SET to a shell of its own
        line = shlex.join(["make", "finetune-mednli", *[f"RECIPE={config}"] * is_recipe, start])
        return {"To fine-tune it on MedNLI, with MEDNLI=ZIP added unless $BIOMTDNN_DATA has it": line}

    train(f"pretrain-{config}" if is_recipe else config, words, dry_run, fine_tuning)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="[CONFIG] KEY=VALUE")
    add_dry_run(parser)
    arguments = parser.parse_intermixed_args()
    return guarded(lambda: pretrain(arguments.words, arguments.dry_run))


if __name__ == "__main__":
    sys.exit(main())
