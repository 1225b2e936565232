"""Train the multi-task model that fine-tuning starts from. `make pretrain` runs this.

    accelerate launch scripts/pretrain_mtl.py [CONFIG] [KEY=VALUE ...]

CONFIG is a recipe (paper, the default; open; demo), a built-in config or a YAML file.
"""

import argparse
import sys

from biomtdnn.cli.main import guarded
from biomtdnn.cli.training import train


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="[CONFIG] KEY=VALUE")
    words = parser.parse_args().words
    config = words.pop(0) if words and "=" not in words[0] else "paper"
    if config in ("paper", "open", "demo"):
        config = f"pretrain-{config}"
    return guarded(lambda: train(config, words))


if __name__ == "__main__":
    sys.exit(main())
