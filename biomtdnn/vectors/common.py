"""Holds what the readers and the trainer of word vectors share."""

import importlib

import numpy as np

from biomtdnn.errors import BiomtdnnError

MAX_DIMENSION = 4096

Block = tuple[list[str], np.ndarray]  # some words, and their vectors of shape [words, dimension]


def require_gensim(purpose: str) -> None:
    """Say how to install gensim if it is absent. It is under the LGPL, so it comes only on request."""
    try:
        importlib.import_module("gensim")
    except ImportError:
        problem = f"{purpose} needs gensim."
        raise BiomtdnnError(problem, "Install it with: pip install 'biomtdnn[vectors]'") from None
