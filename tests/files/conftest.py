import subprocess
import sys

import pytest


@pytest.fixture
def start():
    """start(code, *arguments) runs Python code in another process, with pipes to all three of its streams."""
    processes = []

    def run(code, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        processes.append(subprocess.Popen([sys.executable, "-c", code, *arguments], text=True, **pipes))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()
