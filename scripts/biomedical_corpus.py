"""This path forwards to benchmarks/corpora/biomedical_text.py."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from benchmarks.corpora.biomedical_text import main

if __name__ == "__main__":
    sys.exit(main())
