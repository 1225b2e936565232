"""Connects a run's processes through Accelerate, and passes values and errors among them."""

import atexit
import contextlib
import logging
import os
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, DistributedType
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers
from accelerate.utils import broadcast_object_list, gather_object

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.devices import has_usable_gpu
from biomtdnn.models.frozen_layers import cpu_has_bf16
from biomtdnn.training.config import TrainConfig

log = logging.getLogger(__name__)

T = TypeVar("T")

_SUPPORTED = (DistributedType.NO, DistributedType.MULTI_CPU, DistributedType.MULTI_GPU, DistributedType.FSDP)
_SECONDS_FOR_SHARED_STORAGE = 70  # NFS remembers for up to a minute that a folder was absent


class Processes:
    def __init__(self, config: TrainConfig) -> None:
        available = [str(tracker) for tracker in get_available_trackers()]
        for name in sorted(set(config.trackers) - set(available)):  # Accelerate would skip it silently
            raise BiomtdnnError(
                f"trackers: '{name}' is not installed. Installed: {', '.join(available) or 'none'}. "
                "`pip install 'biomtdnn[trackers]'` adds tensorboard."
            )
        launched = int(os.environ.get("WORLD_SIZE", "1"))
        on_gpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() != "true" and has_usable_gpu()
        self.precision = _precision("bf16" if config.weights == "bf16" else config.precision, on_gpu)
        if launched == 1:  # nothing can be divided, but on a GPU Accelerate would still wrap the model
            os.environ.pop("ACCELERATE_USE_FSDP", None)
        _forget_accelerate_settings()
        self.accelerator = Accelerator(
            # Unless told, Accelerate leaves CPU processes as unconnected copies.
            cpu=launched > 1 and not on_gpu,
            mixed_precision="no" if self.precision == "fp32" else self.precision,
            log_with=list(config.trackers) or None,
            project_dir=config.output,
            # Each batch leaves all heads but one idle.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self.accelerator.gradient_accumulation_steps = 1  # the config's `accumulation` does this
        self.size: int = self.accelerator.num_processes
        self.index: int = self.accelerator.process_index
        self.device: torch.device = self.accelerator.device
        if self.size != launched:
            raise BiomtdnnError(
                f"WORLD_SIZE is {launched}, but {self.size} processes are connected, so each would train "
                "its own copy. Start the run with `accelerate launch`, as in docs/train/training.md."
            )
        if (kind := self.accelerator.distributed_type) not in _SUPPORTED:
            raise BiomtdnnError(f"{kind.value} is not supported; use MULTI_GPU or FSDP.")
        self.shards = os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"
        if self.size > 1:
            # The group's threads abort the process if they are still running while Python shuts down.
            atexit.register(self.accelerator.state.destroy_process_group)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def on_main(self, action: Callable[[], T]) -> T:
        """Run `action` in the main process. All get its result or its error, so none is left waiting."""
        outcome: list[Any] = [None, None]
        if self.is_main:
            try:
                outcome[0] = action()
            except BiomtdnnError as error:
                outcome[1] = error
        result, problem = broadcast_object_list(outcome)
        if problem is not None:
            raise problem
        return result

    def on_each(self, action: Callable[[], object]) -> None:
        """Run `action` in every process. All get the first error, so none is left waiting."""
        problem = None
        try:
            action()
        except BiomtdnnError as error:
            problem = error
        if problem := next(filter(None, self.gather(problem)), None):
            raise problem

    def require_shared(self, folder: Path) -> None:
        """Refuse a folder that is not the same one for every process."""
        if self.size == 1:
            return
        probe = folder / self.on_main(lambda: f"{uuid.uuid4().hex}.partial")
        self.on_main(probe.touch)
        deadline = time.monotonic() + _SECONDS_FOR_SHARED_STORAGE
        while not probe.exists() and time.monotonic() < deadline:
            time.sleep(1)
        seen = self.gather(probe.exists())
        self.on_main(probe.unlink)
        if not all(seen):
            raise BiomtdnnError(f"Only some machines see {folder.parent}.", "Put output on shared storage.")

    def gather(self, value: T) -> list[T]:
        return gather_object([value])

    @contextlib.contextmanager
    def naming_lost_peers(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            # gloo raises a plain RuntimeError when a peer's socket closes.
            if self.size > 1 and (
                isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower()
            ):
                raise BiomtdnnError(
                    "Lost contact with another process of this run. "
                    "The same command resumes from the last checkpoint."
                ) from None
            raise


def _forget_accelerate_settings() -> None:
    """Let one program train at different precisions. Accelerate's only way to that is private."""
    if reset := getattr(AcceleratorState, "_reset_state", None):
        reset()


def _precision(asked: str, on_gpu: bool) -> str:
    if asked == "auto":
        asked = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    if asked == "no":
        return "bf16" if on_gpu and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if asked == "bf16" and not (on_gpu or cpu_has_bf16()):
        log.warning("This processor has no bf16 instructions, so fp32 would train many times faster.")
    if asked == "fp16" and not on_gpu:
        raise BiomtdnnError("precision fp16 needs a CUDA GPU. On a CPU, use fp32 or bf16.")
    return asked
