"""The public base classes of a researcher's own parts. docs/train/parts.md has an example of each."""

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.features.input_stats import Coverage
from biomtdnn.models.heads.base import Head
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.rewriting import RewritingMethod
from biomtdnn.settings import Settings
from biomtdnn.settings.entry_points import allow
from biomtdnn.training.loop.own_sampler import Epoch, Sampler
from biomtdnn.training.setup.own_loss import Loss

__all__ = [
    "AnswerWriter",
    "Coverage",
    "Epoch",
    "Example",
    "Head",
    "KnowledgeMethod",
    "LabelReader",
    "Loss",
    "RewritingMethod",
    "Sampler",
    "Scorer",
    "Settings",
    "TaskType",
    "allow",
]
