"""gensim is under the LGPL, so it is installed only on request."""

import importlib

from biomtdnn.errors import BiomtdnnError


def require_gensim(purpose: str) -> None:
    try:
        importlib.import_module("gensim")
    except ImportError:
        raise BiomtdnnError(
            f"{purpose} needs gensim. Install it with: pip install 'biomtdnn[vectors]'"
        ) from None
