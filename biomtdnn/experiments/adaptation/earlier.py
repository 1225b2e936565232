"""Reads the task that a head learnt before, to keep it from being forgotten and to measure the loss."""

import logging
import random
from dataclasses import dataclass, replace

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.data.audit import folded
from biomtdnn.data.examples import Example, Examples
from biomtdnn.data.loading import MissingData
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.options import Options
from biomtdnn.models.specs import HeadSpec
from biomtdnn.splits import CLAIM_GENERATORS, read_split

log = logging.getLogger(__name__)

_MOST_DEV_ROWS = 1000  # that are scored, before and after


@dataclass(frozen=True)
class EarlierTask:
    """The rows of a head's earlier task that share no text with the user's. There may be none."""

    name: str = ""
    train: Examples = ()
    dev: Examples = ()

    def replayed(self, count: int, seed: int) -> list[Example]:
        """Draw as many training rows as there are new ones."""
        return random.Random(seed).sample(self.train, min(len(self.train), count))


def read_earlier_task(
    head: HeadSpec, given: str | None, options: Options, new: Examples, checker: CheckerConfig | None = None
) -> EarlierTask:
    """Read the task that the head learnt: the one given, or the built-in one of its name if it is at hand."""
    if (given or "").lower() == "none" or not (given or head.name in builtin_tasks()):
        return EarlierTask()
    spec = load_task(given or head.name, heads=[head])
    spelling, taken = {label.lower(): label for label in head.labels}, {folded(one.first) for one in new}

    def examples(split: str) -> list[Example]:
        found = read_split(spec, split, options.data, None, checker).examples if spec.labelled(split) else []
        # A row that shares a text with a new one would leak into what is held out, on one side or the other.
        apart = [one for one in found if folded(one.first) not in taken]
        if shared := len(found) - len(apart):
            message = "%s %s: left out %d rows whose first text is in your file too."
            log.info(message, spec.name, split, shared)
        return [replace(one, label=spelling[one.label.lower()], group=None) for one in apart]

    try:
        if not spec.fits(head):
            raise MissingData(f"{spec.name} does not have the labels of the {head.name} head.")
        dev = examples("dev")
        scored = random.Random(0).sample(dev, min(len(dev), _MOST_DEV_ROWS))
        return EarlierTask(spec.name, examples("train"), scored)
    except MissingData as error:
        if given:
            raise
        if spec.generator in CLAIM_GENERATORS:
            problem = (
                f"Plain pairs would train this checker without {spec.name}, and it would forget. {error}"
            )
            raise BiomtdnnError(
                problem, "Give rows with note and statement, or else --earlier none."
            ) from None
        log.warning("The model's earlier data is not mixed in, so it may forget more. %s", error)
        return EarlierTask()
