"""Names a run's system and its encoder, for the leaderboard."""

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.encoders.pretrained import display_name
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.specs import METHOD_SPECS
from biomtdnn.training.config import TrainConfig


def system_name(config: TrainConfig, stages: tuple[tuple[str, ...], ...]) -> str:
    """Name the system. `stages` holds the tasks of each run behind the model, this one last."""
    notes = ["hypothesis only"] if config.hypothesis_only else []
    if name := config.kind.title:
        if len(stages) > 1 and config.kind.trains_by_gradient:
            notes.append("from " + ", ".join(task for stage in stages[:-1] for task in stage))
    elif len(stages[-1]) > 1:
        name = "Multi-task"
    elif any(len(stage) > 1 for stage in stages):
        name = "MT-DNN"
    else:
        name = "Transfer" if len(stages) > 1 else "Single-task"
    name += METHOD_SPECS[config.method_name].title
    if config.terminology and config.knowledge.shuffled:
        notes.append("shuffled graph")
    if not config.updates_weights and config.kind.trains_by_gradient:
        notes.append("no fine-tuning")
    return config.name or name + (f" ({'; '.join(notes)})" if notes else "")


def encoder_name(config: TrainConfig, parent: Manifest | None) -> str:
    """Name the encoder or, for a model that reads word vectors, their source. It must be the parent's."""
    key, given = "encoder", display_name(config.encoder) if config.encoder else None
    if config.kind.reads_word_vectors and (path := config.vector_file()):
        key, given = "word_vectors", path.name
    if parent is None:
        return given or config.stock_encoder
    if parent.model != config.model and not parent.members:
        raise BiomtdnnError(
            f"model is {config.model}, but init_from ({config.init_from}) is of the kind {parent.model}."
        )
    if given and given != parent.encoder:
        problem = f"{key} is {given}, but init_from ({config.init_from}) was trained on {parent.encoder}."
        raise BiomtdnnError(problem, "Set one of the two to null.")
    return parent.encoder
