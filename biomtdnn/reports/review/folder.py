"""Guards a review's folder: one writer at a time, and no mix of two reviews' files."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import claim_output

FORMAT = 2  # of review.json, and so of the folder. Format 1 has no omissions.jsonl or summaries.csv.
FILES = ("verdicts.jsonl", "verdicts.csv", "omissions.jsonl", "summaries.csv", "review.html", "review.json")


class ReviewFolder:
    """The folder that a review writes its journal and its files to. Other files there are left alone."""

    def __init__(self, path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
        self._inputs = inputs
        self.path, self.journal, self._overwrite = path, path / "unfinished.jsonl", overwrite
        # The second exists only while files change places, so it marks a review that was killed just then.
        self._drafts, self._replaced = path / "unfinished.new", path / "unfinished.old"

    def require_free(self) -> None:
        """Refuse to write over the input, or over an earlier review without leave."""
        files = [self.path / name for name in FILES]
        for source in self._inputs:
            if source.resolve() in [file.resolve() for file in (*files, self.journal)]:
                problem = f"The review would overwrite its input, {source}."
                raise BiomtdnnError(problem, "Name another --output.")
        there = [file.name for file in files if os.path.exists(file)]
        if there and not (self._overwrite or self._replaced.exists()):
            remedy = "Name another --output, or add --overwrite."
            raise BiomtdnnError(f"{self.path} holds a review's {there[-1]} already.", remedy)

    def claim(self, held: ExitStack) -> None:
        """Lock the folder until `held` closes."""
        claim_output(self.path, "review", held)
        self.require_free()  # another review may have ended while the model loaded

    @contextmanager
    def finishing(self) -> Iterator[Path]:
        """Yield a folder to write the files in. Once all are whole, they replace the old ones together."""
        try:
            self._drafts.mkdir(exist_ok=True)
            yield self._drafts
            self._swap()
        except OSError as error:
            raise BiomtdnnError(
                f"Cannot write {error.filename or self.path}: {error.strerror}. No file was replaced.",
                "Mend that and run the same command, which keeps the rows that were checked.",
            ) from None
        finally:
            shutil.rmtree(self._drafts, ignore_errors=True)
        self.journal.unlink()
        shutil.rmtree(self._replaced)

    def _swap(self) -> None:
        """Move all old files out before any new one comes in. review.json leaves first, and comes last."""
        for name in FILES:
            with (self._drafts / name).open("ab") as draft:
                os.fsync(draft.fileno())
        moves = [(self.path, self._replaced, name) for name in FILES[::-1] if (self.path / name).is_file()]
        moves += [(self._drafts, self.path, name) for name in FILES]
        with ExitStack() as undo:
            if not self._replaced.exists():
                self._replaced.mkdir()
                undo.callback(self._replaced.rmdir)
            for source, target, name in moves:
                os.replace(source / name, target / name)
                undo.callback(os.replace, target / name, source / name)
            undo.pop_all()
