import re

import pytest
import torch
from safetensors.torch import load_file

from biomtdnn import BiomtdnnError


@pytest.mark.parametrize("family", ["bert", "deberta-v3", "modernbert", "distilbert"])
def test_only_the_layers_above_the_frozen_ones_change(run, encoder, family):
    before = load_file(run("start", encoder=encoder(family), epochs=0) / "model/encoder/model.safetensors")
    after = load_file(run(encoder=encoder(family), freeze=1) / "model/encoder/model.safetensors")
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    upper = {name for name in before if re.search(r"layers?\.1\.", name)}
    assert changed <= upper and {name for name in upper if name.endswith("weight")} <= changed


def test_more_layers_than_there_are_is_refused(run):
    with pytest.raises(BiomtdnnError, match="freeze is 3, but this encoder has 2"):
        run(freeze=3)
