"""Guards adapt's output folder, and keeps unfinished work there for the same command to go on from."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import claim_output, write_text


@contextmanager
def workspace(output: Path) -> Iterator[Path]:
    """Yield a folder for the runs. The last one's model moves to OUTPUT/model when the block has ended."""
    work = output / "unfinished"
    mark = work / ".biomtdnn"
    with ExitStack() as held:
        claim_output(output, "adapt", held)
        for name in ("model", *([] if mark.exists() else [work.name, "report.html", "report.json"])):
            if (output / name).exists():
                raise BiomtdnnError(f"{output / name} exists already.", "Give a new --output.")
        write_text(mark, "")
        try:
            yield work
            (work / "final" / "model").rename(output / "model")
        finally:
            if (output / "model").exists() or not any(work.glob("part-*")):
                shutil.rmtree(work, ignore_errors=True)
