import platform
from pathlib import Path

import pytest
import torch

from biomtdnn.training.loop.memory_reuse import reusing_memory

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the allocator is not glibc's")


def resident_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def test_freed_memory_is_kept_while_training_and_given_back_even_after_an_error():
    with pytest.raises(KeyboardInterrupt), reusing_memory(torch.nn.Linear(2, 2)):
        tensor = torch.ones(80 << 20, dtype=torch.uint8)
        in_use = resident_megabytes()
        del tensor
        assert resident_megabytes() > in_use - 20
        raise KeyboardInterrupt
    assert resident_megabytes() < in_use - 60


@pytest.mark.parametrize(
    "variable", [("MALLOC_TRIM_THRESHOLD_", "0"), ("GLIBC_TUNABLES", "glibc.malloc.mmap_max=9")]
)
def test_an_allocator_that_the_user_tuned_is_left_alone(monkeypatch, variable):
    opened = []
    monkeypatch.setenv(*variable)
    monkeypatch.setattr("ctypes.CDLL", opened.append)
    with reusing_memory(torch.nn.Linear(2, 2)):
        assert not opened
