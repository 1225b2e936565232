import shutil
from pathlib import Path

import huggingface_hub
import pytest
from transformers import AutoModel

from biomtdnn import BiomtdnnError
from biomtdnn.models.encoders.hub import require_reachable


def test_a_cached_sharded_encoder_is_found_offline(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(BiomtdnnError, match="is not a folder"):
        require_reachable("owner/sharded")

    cached = tmp_path / "models--owner--sharded"
    snapshot = Path(shutil.copytree(encoder(), cached / "snapshots" / ("0" * 40)))
    (snapshot / "model.safetensors").unlink()
    AutoModel.from_pretrained(encoder()).save_pretrained(snapshot, max_shard_size="20KB")
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text("0" * 40)
    assert not (snapshot / "model.safetensors").exists()
    assert require_reachable("owner/sharded")
