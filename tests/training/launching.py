"""Real training processes, forked from one that has done the imports, with faults at chosen points."""

import gc
import importlib
import multiprocessing
import os
import pkgutil
import resource
import signal
import socket
import sys
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["biomtdnn.training.run", "biomtdnn.data.task_types.scorers", "transformers.models.bert.modeling_bert"]
)


@dataclass(frozen=True)
class Fault:
    """Strike just before the `call`-th call of `function`, on one rank, or on all if `rank` is None."""

    function: str
    call: int
    strike: str = "kill"
    rank: int | None = 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def train(**settings):
    import biomtdnn

    biomtdnn.train("finetune-open", **settings)


def outlast_the_timeout():
    """Cut the launch's timeout from minutes to a moment, and keep the first process busy for longer."""
    from torch.distributed import distributed_c10d, get_rank

    distributed_c10d._set_pg_timeout(timedelta(seconds=0.05))
    time.sleep(0.5 if get_rank() == 0 else 0)


def launch(settings, output, ranks=1, fault=None, program=train, **variables):
    """Each rank's exit status and standard error."""
    environment = dict(os.environ, CUDA_VISIBLE_DEVICES="") | variables
    if ranks > 1:
        environment |= {"WORLD_SIZE": ranks, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    with TemporaryDirectory() as logs:
        processes = []
        for rank in range(ranks):
            own = environment | ({"RANK": rank, "LOCAL_RANK": rank} if ranks > 1 else {})
            arguments = (
                program,
                settings | {"output": str(output).format(rank=rank)},
                own,
                fault if fault and fault.rank in (rank, None) else None,
            )
            processes.append(_CONTEXT.Process(target=_run, args=(*arguments, Path(logs, str(rank)))))
            processes[-1].start()
        for process in processes:
            process.join(180)
            if process.is_alive():
                for other in processes:
                    other.kill()
                raise AssertionError("a process hangs")
        return [
            (process.exitcode, Path(logs, str(rank)).read_text()) for rank, process in enumerate(processes)
        ]


def _run(program, settings, environment, fault, log):
    import torch

    from biomtdnn.cli.main import guarded

    gc.freeze()  # a collection would copy every page that this process shares with its parent
    os.environ.update({key: str(value) for key, value in environment.items()})
    torch.set_num_threads(1)
    sys.stderr = log.open("w", buffering=1)
    importlib.import_module("biomtdnn.training.processes")._SECONDS_FOR_SHARED_STORAGE = 0
    if fault:
        _plant(fault)
    sys.exit(guarded(lambda: program(**settings)))


def _plant(fault):
    owner_name, _, name = f"biomtdnn.training.{fault.function}".rpartition(".")
    importlib.import_module("biomtdnn.training.run")
    owner = pkgutil.resolve_name(owner_name)
    original, calls = getattr(owner, name), iter(range(1, 10_000))

    def planted(*arguments):
        if next(calls) == fault.call:
            if fault.strike == "kill half-way through writing":
                original(*arguments)
                os.truncate(arguments[1], arguments[1].stat().st_size // 2)
            if fault.strike == "fill the disk":
                resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
            elif fault.strike == "outlast the timeout":
                outlast_the_timeout()
            elif fault.strike == "poison":
                arguments[0].model.encoder.pooler.dense.bias.data.fill_(float("nan"))
            else:
                os.kill(os.getpid(), getattr(signal, fault.strike, signal.SIGKILL))
        return original(*arguments)

    setattr(owner, name, planted)
