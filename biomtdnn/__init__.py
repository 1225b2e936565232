"""Natural language inference on clinical text. The names here are the public Python interface."""

import gc
import importlib
from typing import TYPE_CHECKING, Any

from biomtdnn.errors import BiomtdnnError

if TYPE_CHECKING:
    from biomtdnn.checking.findings import Omission, Review, Verdict
    from biomtdnn.data.notes.note import Note
    from biomtdnn.data.notes.reading import read_notes
    from biomtdnn.data.task_types.prediction import Prediction, Span
    from biomtdnn.experiments.plans import train
    from biomtdnn.inference.explain.explanation import Explanation
    from biomtdnn.knowledge.concepts import Linker, Mention
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import build_terminology, open_terminology
    from biomtdnn.predictor import Predictor, load

__all__ = [
    "BiomtdnnError",
    "Explanation",
    "Linker",
    "Mention",
    "Note",
    "Omission",
    "Prediction",
    "Predictor",
    "Review",
    "Span",
    "Verdict",
    "build_terminology",
    "load",
    "open_linker",
    "open_terminology",
    "read_notes",
    "train",
]

# Imported on first use: torch alone takes seconds, and `biomtdnn --help` should not.
_HOMES = {
    **dict.fromkeys(("load", "Explanation", "Prediction", "Predictor"), "predictor"),
    **dict.fromkeys(("Omission", "Review", "Verdict"), "checking.findings"),
    **dict.fromkeys(("Linker", "Mention"), "knowledge.concepts"),
    **dict.fromkeys(("build_terminology", "open_terminology"), "knowledge.terminology.sources"),
    "Note": "data.notes.note",
    "Span": "data.task_types.prediction",
    "open_linker": "knowledge.linking.choose",
    "read_notes": "data.notes.reading",
    "train": "experiments.plans",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'biomtdnn' has no attribute '{name}'")
    was_collecting = gc.isenabled()
    gc.disable()  # importing torch makes many lasting objects, which each collection would walk in vain
    try:
        return getattr(importlib.import_module(f"biomtdnn.{_HOMES[name]}"), name)
    finally:
        if was_collecting:
            gc.enable()
