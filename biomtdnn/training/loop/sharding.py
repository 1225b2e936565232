"""Divides a model's weights, gradients and optimiser state among the processes, with Accelerate's FSDP2."""

import os
from typing import Any

from accelerate import FullyShardedDataParallelPlugin
from accelerate.utils import fsdp2_prepare_model
from torch import Tensor
from torch.distributed.fsdp import register_fsdp_forward_method
from torch.distributed.tensor import DTensor, distribute_tensor

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.base import Model
from biomtdnn.models.encoders.adapters import layer_stack
from biomtdnn.training.processes import Processes


def prepare_sharded(model: Model, processes: Processes) -> Any:
    """Shard the model in place, layer by layer. It then trains and scores as before."""
    stack = layer_stack(model.encoder.transformer) if model.encoder else ()
    if not (model.encoder and stack):
        raise BiomtdnnError("FSDP needs an encoder with separate layers. Launch this model with MULTI_GPU.")
    model.encoder.route.in_one_pass = True
    reshard = os.environ.get("FSDP_RESHARD_AFTER_FORWARD", "")  # a launch file for FSDP1 names a strategy
    # The plan is made here, since Accelerate makes none for CPU processes, nor finds the layers of a model
    # that is not transformers' own. It has no precision, so that autocast applies as it does unsharded.
    processes.accelerator.state.fsdp_plugin = FullyShardedDataParallelPlugin(
        fsdp_version=2,
        auto_wrap_policy="transformer_based_wrap",
        transformer_cls_names_to_wrap=sorted({type(layer).__name__ for layer in stack}),
        reshard_after_forward=reshard.lower() not in ("false", "shard_grad_op"),
    )
    fsdp2_prepare_model(processes.accelerator, model)
    register_fsdp_forward_method(model, "answers_alone")
    return model


def laid_out_like(own: Tensor | None, whole: Tensor) -> Tensor:
    """Give this process's part of `whole` if `own` is sharded, and else all of it."""
    if not isinstance(own, DTensor):
        return whole
    return distribute_tensor(whole, own.device_mesh, own.placements, src_data_rank=None)
