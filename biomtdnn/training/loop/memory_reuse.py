"""Makes glibc keep the memory that one update frees, so that the next need not ask the system for it again.

Left alone, it hands large tensors back, and each of their pages then costs a fault and a wipe on every step.
"""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import nn

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # mallopt's names for its settings
_KEEPING = {_TRIM_THRESHOLD: -1, _MMAP_MAX: 0}
# glibc cannot report its settings. These are the ones that it reaches by itself once large blocks are freed.
_USUAL = {_TRIM_THRESHOLD: 64 << 20, _MMAP_THRESHOLD: 32 << 20, _MMAP_MAX: 65536}
_MADV_HUGEPAGE = 14  # which some builds of Python leave out of their mmap module
_BYTES_A_WEIGHT = 24  # a gradient and two moments, and as much again for the activations


@contextmanager
def reusing_memory(model: nn.Module) -> Iterator[None]:
    """Keep freed memory while a model trains on a CPU, unless the user has tuned the allocator."""
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    if platform.libc_ver()[0] != "glibc" or _is_tuned() or not all(weight.is_cpu for weight in trained):
        yield
        return
    libc = ctypes.CDLL(None)
    for setting in _KEEPING.items():
        libc.mallopt(*setting)
    try:
        _grow_heap_in_huge_pages(libc, _BYTES_A_WEIGHT * sum(weight.numel() for weight in trained))
        yield
    finally:
        for setting in _USUAL.items():
            libc.mallopt(*setting)
        libc.malloc_trim(0)


def _is_tuned() -> bool:
    names = ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_", "MALLOC_MMAP_MAX_")
    return any(name in os.environ for name in names) or "glibc.malloc" in os.environ.get("GLIBC_TUNABLES", "")


def _grow_heap_in_huge_pages(libc: Any, size: int) -> None:
    """Leave a free stretch of heap that Linux will back with huge pages. It takes no memory until used."""
    libc.valloc.restype = ctypes.c_void_p
    if block := ctypes.c_void_p(libc.valloc(ctypes.c_size_t(size))):
        libc.madvise(block, ctypes.c_size_t(size), _MADV_HUGEPAGE)
        libc.free(block)
