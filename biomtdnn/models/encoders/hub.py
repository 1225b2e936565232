"""Checks quickly that an encoder can be had, since transformers retries an unreachable hub for minutes."""

from pathlib import Path

import huggingface_hub

from biomtdnn.errors import BiomtdnnError

_TIMEOUT_SECONDS = 10
# A sharded model has an index in place of one file of weights.
_WEIGHTS = [
    name + index for name in ("model.safetensors", "pytorch_model.bin") for index in ("", ".index.json")
]


def require_reachable(name: str) -> bool:
    """Say whether the encoder is already on this machine. Refuse one that is not on the hub either."""
    if Path(name).is_dir():
        if (Path(name) / "biomtdnn.json").exists():
            raise BiomtdnnError(f"{name} is a saved biomtdnn model. Give it as init_from, not as encoder.")
        return True
    try:
        if any(isinstance(huggingface_hub.try_to_load_from_cache(name, file), str) for file in _WEIGHTS):
            return True
        address = huggingface_hub.hf_hub_url(name, "config.json")
        huggingface_hub.get_hf_file_metadata(address, timeout=_TIMEOUT_SECONDS)
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        raise BiomtdnnError(
            f"The encoder '{name}' is not a folder, and the Hugging Face hub did not supply it "
            f"({type(error).__name__}). Check the name and the network, or set encoder=FOLDER."
        ) from None
    return False
