"""Checks that PyTorch can use this machine's GPU, and keeps its attention from planning at every batch."""

import contextlib
import functools
import logging
import re

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_REMEDY = (
    "Install a build for an earlier CUDA, which suits a V100 and drivers before 580: "
    "pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126"
)


@functools.cache
def has_usable_gpu() -> bool:
    """Say whether to use CUDA. Warn of a GPU that PyTorch cannot see, and refuse one that it cannot run."""
    if not torch.cuda.is_available():
        if torch.version.cuda and torch.cuda.device_count():  # the driver counts them even so
            message = "PyTorch's CUDA %s build cannot use this machine's driver, so the CPU is used. %s"
            log.warning(message, torch.version.cuda, _REMEDY)
        return False
    targets = re.findall(r"(?:sm|compute)_(\d+)", str(torch.cuda.get_arch_list()))
    major, minor = torch.cuda.get_device_capability()
    if targets and 10 * major + minor < min(map(int, targets)):
        raise BiomtdnnError(
            f"PyTorch's CUDA {torch.version.cuda} build has no code for the {torch.cuda.get_device_name()}. "
            f"{_REMEDY} (or set CUDA_VISIBLE_DEVICES= to use the CPU)."
        )
    return True


def attention_for_varying_shapes(device: torch.device) -> contextlib.AbstractContextManager[None]:
    """Rule out cuDNN's attention. PyTorch prefers it on an H100, but it plans anew for each shape."""
    if device.type != "cuda":
        return contextlib.nullcontext()
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
