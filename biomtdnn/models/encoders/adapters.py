"""Makes a large encoder cheaper to train: frozen layers, LoRA, bf16 weights and gradient checkpointing."""

from typing import Any

import torch
from torch import nn

from biomtdnn.errors import BiomtdnnError


def layer_stack(transformer: Any) -> nn.ModuleList:
    """Find the encoder's layers, lowest first. The list is empty if they share weights, as ALBERT's do."""
    count = transformer.config.num_hidden_layers
    stacks = (one for one in transformer.modules() if isinstance(one, nn.ModuleList) and len(one) == count)
    return next(stacks, nn.ModuleList())


def freeze(transformer: Any, layers: int) -> None:
    """Train only the layers above the lowest `layers`. Embeddings, which lie below, are frozen too."""
    stack = layer_stack(transformer)
    if not stack or layers > len(stack):
        raise BiomtdnnError(f"freeze is {layers}, but this encoder has {len(stack)} separate layers.")
    transformer.requires_grad_(False)
    stack[layers:].requires_grad_(True)


def add_lora(transformer: Any, rank: int, alpha: int, dropout: float) -> Any:
    """Put an adapter on each projection that is not frozen, and freeze all else. Return peft's wrapper."""
    import peft

    kinds = _projections()
    projections = ((name, one) for name, one in transformer.named_modules() if isinstance(one, kinds))
    targets = {name: layer for name, layer in projections if layer.weight.requires_grad}
    if not targets:
        raise BiomtdnnError("lora has no layer to adapt, since freeze covers them all.")
    transposed = any(not isinstance(layer, nn.Linear) for layer in targets.values())
    sizes: dict[str, Any] = {"r": rank, "lora_alpha": alpha, "lora_dropout": dropout}
    settings = peft.LoraConfig(target_modules=list(targets), fan_in_fan_out=transposed, **sizes)
    return peft.LoraModel(transformer, settings, "default")


def _projections() -> tuple[Any, ...]:
    from transformers.pytorch_utils import Conv1D

    return nn.Linear, Conv1D  # GPT-2 has the second in place of the first


def halve_frozen_weights(transformer: Any) -> None:
    """Hold the frozen matrices in bf16. Trained ones stay whole, or small updates would round away."""
    if transformer.config.model_type == "deberta":
        raise BiomtdnnError("The first DeBERTa always runs in fp32, so it cannot take weights=bf16.")
    matrices: Any = (*_projections(), nn.Embedding)
    for layer in transformer.modules():
        if isinstance(layer, matrices) and not layer.weight.requires_grad:
            layer.to(torch.bfloat16)


def recompute_activations(transformer: Any) -> None:
    """Keep only each layer's input in the forward pass, and work out the rest again on the way back."""
    if not transformer.supports_gradient_checkpointing:
        family = transformer.config.model_type
        raise BiomtdnnError(f"transformers has no gradient_checkpointing for {family}.")
    older_name = transformer.gradient_checkpointing_enable
    getattr(transformer, "activation_checkpointing_enable", older_name)({"use_reentrant": False})
    # transformers asks for the embeddings' gradient, which would send the way back through frozen layers.
    transformer.disable_input_require_grads()
