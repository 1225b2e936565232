"""Logistic regression on measures of overlap. scikit-learn fits it, and a head keeps its weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.words.overlap import NAMES, OverlapBatch
from biomtdnn.models.base import Model
from biomtdnn.models.encoders.hub import quiet_transformers, require_reachable, split_revision
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.specs import HeadSpec

_NEVER = -30.0  # the logit of a label with no training example


class FeatureModel(Model):
    """The feature baseline: one logistic regression for each task, on measures of overlap."""

    def __init__(self, heads: Sequence[HeadSpec]) -> None:
        super().__init__()
        self.add_heads(heads, len(NAMES))

    def scores(self, task: str, batch: OverlapBatch) -> Tensor:
        return self.head(task)(batch.values, None, None)

    @torch.no_grad()
    def fit(self, task: str, values: np.ndarray, targets: np.ndarray) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        if len(set(targets.tolist())) < 2:
            raise BiomtdnnError(f"All training examples of {task} have the same label.")
        scaler = StandardScaler().fit(values.astype(np.float64))
        fitted = LogisticRegression(max_iter=1000).fit(scaler.transform(values.astype(np.float64)), targets)
        # The scaler is linear, so it folds into the weights. With two labels the first one's logit is zero.
        weights = fitted.coef_ / scaler.scale_
        output, seen = self.head(task).output, torch.from_numpy(fitted.classes_)
        output.weight.zero_()
        output.bias.fill_(_NEVER)
        output.bias[seen] = 0
        output.weight[seen[-len(weights) :]] = torch.from_numpy(weights).to(output.weight)
        biases = fitted.intercept_ - weights @ scaler.mean_
        output.bias[seen[-len(weights) :]] = torch.from_numpy(biases).to(output.bias)


def load_embedder(name: str | Path) -> Any:
    """Open a sentence-transformers model on the CPU. A plain encoder gets mean pooling."""
    from sentence_transformers import SentenceTransformer

    if isinstance(name, Path) and not name.is_dir():  # it would be taken for a hub name
        raise BiomtdnnError(f"Cannot load the sentence encoder: {name} is missing.")
    require_reachable(str(name))
    (source, revision), is_folder = split_revision(str(name)), Path(name).is_dir()
    with explaining_load_errors(f"the sentence encoder '{name}'"), quiet_transformers():
        return SentenceTransformer(
            source, device="cpu", revision=revision, local_files_only=is_folder, trust_remote_code=False
        )
