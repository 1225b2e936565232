"""Shares rows among the processes that `accelerate launch` has started. With one process it does nothing."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched
from biomtdnn.inference.options import Options

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    def __init__(self) -> None:
        self.count, self.index, self._device = int(os.environ.get("WORLD_SIZE", "1")), 0, None
        if self.count > 1:
            from accelerate import PartialState

            uses_cpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
            state = PartialState(cpu=uses_cpu or not torch.cuda.is_available())
            self.count, self.index, self._device = state.num_processes, state.process_index, str(state.device)
            # The group's threads abort the process if they are still running while Python shuts down.
            atexit.register(state.destroy_process_group)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def placed(self, options: Options) -> Options:
        """Give each process a GPU of its own, unless the user has named a device."""
        return (
            replace(options, device=self._device)
            if options.device in (None, "cuda") and self._device
            else options
        )

    def require_shared_input(self, file: str) -> None:
        if self.count > 1 and file == "-":
            raise BiomtdnnError("Several processes cannot share standard input. Give a file's name.")

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield each item's result, in order, to every process. Each must be given the same items."""
        for turn in batched(items, self.count):
            own = turn[self.index : self.index + 1]
            for results in self._gather(lambda own=own: list(map(work, own))):  # type: ignore[misc]
                yield from results

    def from_main(self, action: Callable[[], Result]) -> Result:
        """Run `action` in the main process, and give its result or its error to all."""
        return self._gather(lambda: action() if self.is_main else None)[0]

    def _gather(self, action: Callable[[], Any]) -> Sequence[Any]:
        if self.count == 1:
            return [action()]
        from accelerate.utils import gather_object

        try:
            outcome = action()
        except BiomtdnnError as error:  # the others would otherwise wait for this process for ever
            outcome = error
        outcomes = gather_object([outcome])
        for one in outcomes:
            if isinstance(one, BiomtdnnError):
                raise one
        return outcomes
