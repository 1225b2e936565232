"""This path forwards to benchmarks/speed/terminology.py."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from benchmarks.speed.terminology import main

if __name__ == "__main__":
    sys.exit(main())
