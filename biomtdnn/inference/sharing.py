"""Shares work among the processes that `accelerate launch` has started. With one process it does nothing."""

import atexit
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import Any, TypeVar

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.chunks import batched
from biomtdnn.inference.options import Options

Item = TypeVar("Item")
Result = TypeVar("Result")

_LONGEST_WAIT = timedelta(days=1)  # for a process that works alone, as when it scores an ensemble


class Workers:
    """The processes of one launch, seen from one of them. They pass each other results and errors."""

    def __init__(self) -> None:
        self.count, self.index, self._device = int(os.environ.get("WORLD_SIZE", "1")), 0, None
        if self.count > 1:
            from accelerate import PartialState

            from biomtdnn.models.devices import has_usable_gpu

            # Otherwise transformers completes a model in the first process only, and expects a broadcast.
            os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] = "false"
            # Unless told, Accelerate leaves CPU processes as unconnected copies.
            uses_cpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
            state = PartialState(cpu=uses_cpu or not has_usable_gpu())
            self.count, self.index, self._device = state.num_processes, state.process_index, str(state.device)
        if self.count > 1:
            _patient_group()

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def placed(self, options: Options) -> Options:
        """Give each process a GPU of its own, unless the user has named a device."""
        is_free = options.device in (None, "cuda")
        return replace(options, device=self._device) if is_free and self._device else options

    def require_shared_input(self, file: str) -> None:
        if self.count > 1 and file == "-":
            raise BiomtdnnError("Several processes cannot share standard input. Give a file's name.")

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield each item's result, in order, to every process. Each must be given the same items."""
        for turn in batched(items, self.count):
            own = map(work, turn[self.index : self.index + 1])
            yield from chain.from_iterable(self.from_each(functools.partial(list[Result], own)))

    def from_main(self, action: Callable[[], Result]) -> Result:
        """Run `action` in the main process, and give its result or its error to all."""
        outcomes: list[Any] = self.from_each(action if self.is_main else lambda: None)
        return outcomes[0]

    def from_each(self, action: Callable[[], Result]) -> list[Result]:
        """Run `action` in every process, and give all the results, or the first error, to all."""
        if self.count == 1:
            return [action()]
        try:
            outcome: Any = action()
        except BiomtdnnError as error:  # the others would otherwise go on waiting for this process
            outcome = error
        outcomes = self.gather(outcome)
        for one in outcomes:
            if isinstance(one, BiomtdnnError):
                raise one
        return outcomes

    def gather(self, value: Result) -> list[Result]:
        """Wait for every process, and list their values."""
        values = [value] * self.count
        if self.count > 1:
            from torch.distributed import all_gather_object

            all_gather_object(values, value, _patient_group())
        return values


@functools.cache
def _patient_group() -> Any:
    """Connect the processes again, for long waits. Gradients keep the launch's timeout of minutes."""
    from accelerate import PartialState
    from torch import distributed

    # A group's threads abort the process if they are still running while Python shuts down.
    atexit.register(PartialState().destroy_process_group)
    atexit.register(_patient_group.cache_clear)
    group = distributed.new_group(timeout=_LONGEST_WAIT)
    # NCCL connects at a group's first exchange, and waits for that only as long as the launch's timeout.
    distributed.all_gather_object([None] * distributed.get_world_size(), None, group)
    return group
