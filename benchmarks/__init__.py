"""These programs measure biomtdnn. Run one as `python -m benchmarks.FOLDER.NAME`; see scripts/README.md."""

from pathlib import Path

OPEN_MIX = str(Path(__file__).with_name("open_mix.yaml"))
