"""The heads of each task type in `data.task_types`, by design. Every type has a linear one."""

from biomtdnn.models.heads.base import Head
from biomtdnn.models.heads.classification import ClassificationHead, MultilabelHead
from biomtdnn.models.heads.ranking import RankingHead
from biomtdnn.models.heads.regression import RegressionHead, SimilarityHead
from biomtdnn.models.heads.san import SanHead
from biomtdnn.models.heads.tokens import SpanHead, TaggingHead
from biomtdnn.settings.entry_points import TASK_TYPE, PartTable

_BUILT_IN: dict[str, dict[str, type[Head]]] = {
    "single": {"linear": ClassificationHead},
    "pair": {"linear": ClassificationHead, "san": SanHead},
    "similarity": {"linear": SimilarityHead},
    "ranking": {"linear": RankingHead},
    "regression": {"linear": RegressionHead},
    "multilabel": {"linear": MultilabelHead},
    "tagging": {"linear": TaggingHead},
    "span": {"linear": SpanHead},
}
HEADS = PartTable(TASK_TYPE, lambda name, code: {"linear": code.head_class}, _BUILT_IN)
