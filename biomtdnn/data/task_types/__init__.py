"""The task types by name. Each also needs a head, in `models.heads`."""

from biomtdnn.data.task_types.base import TaskType
from biomtdnn.data.task_types.classification import PairClassification, SingleClassification
from biomtdnn.data.task_types.multilabel import Multilabel
from biomtdnn.data.task_types.ranking import Ranking
from biomtdnn.data.task_types.regression import Regression
from biomtdnn.data.task_types.similarity import Similarity
from biomtdnn.data.task_types.span import SpanAnswering
from biomtdnn.data.task_types.tagging import Tagging
from biomtdnn.settings.entry_points import TASK_TYPE, PartTable

_BUILT_IN: dict[str, type[TaskType]] = {
    "single": SingleClassification,
    "pair": PairClassification,
    "similarity": Similarity,
    "ranking": Ranking,
    "regression": Regression,
    "multilabel": Multilabel,
    "tagging": Tagging,
    "span": SpanAnswering,
}
TASK_TYPES = PartTable(TASK_TYPE, lambda name, code: code, _BUILT_IN)
