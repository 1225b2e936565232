"""Sets up Accelerate for a run's processes."""

import contextlib
import logging
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, DistributedType
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers
from accelerate.utils import patch_environment

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.sharing import Workers
from biomtdnn.models.devices import has_usable_gpu
from biomtdnn.models.kernels import cpu_has_bf16
from biomtdnn.training.config import TrainConfig

log = logging.getLogger(__name__)

_SUPPORTED = (DistributedType.NO, DistributedType.MULTI_CPU, DistributedType.MULTI_GPU)
_SECONDS_FOR_SHARED_STORAGE = 70  # NFS remembers for up to a minute that a folder was absent


class Processes(Workers):
    """The processes that train one run, with their device, precision and `Accelerator`."""

    def __init__(self, config: TrainConfig) -> None:
        available = [str(tracker) for tracker in get_available_trackers()]
        for name in sorted(set(config.trackers) - set(available)):  # Accelerate would skip it silently
            raise BiomtdnnError(
                f"trackers: '{name}' is not installed. Installed: {', '.join(available) or 'none'}. "
                "`pip install 'biomtdnn[trackers]'` adds tensorboard."
            )
        super().__init__()
        if self.count != (launched := int(os.environ.get("WORLD_SIZE", "1"))):
            raise BiomtdnnError(
                f"WORLD_SIZE is {launched}, but {self.count} processes are connected, so each would train "
                "its own copy. Start the run with `accelerate launch` and a config from configs/launch/."
            )
        on_gpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() != "true" and has_usable_gpu()
        self.precision = _precision("bf16" if config.weights == "bf16" else config.precision, on_gpu)
        self.shards = self.count > 1 and os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"
        # One program may train at several precisions. Accelerate's only way to that is private.
        if reset := getattr(AcceleratorState, "_reset_state", None):
            reset()
        # `prepare_sharded` does the sharding. If Accelerate saw the request, it would plan for FSDP1,
        # and would keep a part of that state, on which the process's next run fails.
        with patch_environment(ACCELERATE_USE_FSDP="false"):
            self.accelerator = Accelerator(
                mixed_precision="no" if self.precision == "fp32" else self.precision,
                log_with=list(config.trackers) or None,
                project_dir=config.output,
                # Each batch leaves all heads but one idle.
                kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
            )
        self.accelerator.gradient_accumulation_steps = 1  # the config's `accumulation` does this
        self.device: torch.device = self.accelerator.device
        if (kind := self.accelerator.distributed_type) not in _SUPPORTED:
            raise BiomtdnnError(f"{kind.value} is not supported; use MULTI_GPU or FSDP.")

    def require_shared(self, folder: Path) -> None:
        """Refuse a folder that is not the same one for every process."""
        if self.count == 1:
            return
        probe = folder / self.from_main(lambda: f"{uuid.uuid4().hex}.partial")
        self.from_main(probe.touch)
        deadline = time.monotonic() + _SECONDS_FOR_SHARED_STORAGE
        while not probe.exists() and time.monotonic() < deadline:
            time.sleep(1)
        seen = self.gather(probe.exists())
        self.from_main(probe.unlink)
        if not all(seen):
            raise BiomtdnnError(f"Only some machines see {folder.parent}.", "Put output on shared storage.")

    @contextlib.contextmanager
    def naming_lost_peers(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            # gloo raises a plain RuntimeError when a peer's socket closes.
            is_lost = isinstance(error, torch.distributed.DistError) or "gloo" in str(error).lower()
            if self.count > 1 and is_lost:
                remedy = "The same command resumes from the last checkpoint."
                raise BiomtdnnError("Lost contact with another process of this run.", remedy) from None
            raise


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
