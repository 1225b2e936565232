"""What a study leaves on disk: its arms, the questions that they answer, and where each run is."""

import json
from pathlib import Path
from typing import Any, Literal

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import read_versioned, write_text
from biomtdnn.settings import Settings

STUDY_FORMAT = 1
STUDY = "study.json"

ContrastKind = Literal["tasks", "task", "removal", "knowledge", "control", "own"]


class StudyTarget(Settings):
    """A task on which a study scores its arms, and where its rows are read from."""

    name: str
    type: str
    metric: str
    labels: tuple[str, ...]
    rows: int  # in the whole training split
    splits: tuple[str, ...]  # whose scores may be shown
    task: str  # as the config names it
    data: str | None
    location: str | None
    terminology: str | None  # by which every arm's examples are sliced
    slice_by: tuple[str, ...] = ()


class ArmRun(Settings):
    """One seed of one arm. Its folders are relative to the study's."""

    seed: int
    folder: str
    first_stage: str | None
    status: Literal["finished", "diverged", "pending"]
    dev: float | None


class Arm(Settings):
    """One way to train for a target at one size. Arms of one name differ only by target and size."""

    id: str
    name: str
    target: str
    rows: int
    tasks: tuple[str, ...]  # those besides the target, in either stage
    knowledge: str | None
    shuffled: bool
    settings: dict[str, Any]  # a named arm's own
    encoder: str
    runs: tuple[ArmRun, ...]


class Contrast(Settings):
    """A question, which the score of `arm` less that of `against` answers."""

    kind: ContrastKind
    question: str
    target: str
    rows: int
    arm: str
    against: str
    task: str | None = None  # the one that is added or removed


class DevChoice(Settings):
    """The arm with the best mean dev score for one target and size, and the file of its config."""

    target: str
    rows: int
    arm: str
    dev: float
    seeds: tuple[int, ...]  # behind that mean: fewer than the study's, until it is finished
    config: str


class Study(Settings):
    """The content of study.json."""

    format: int = STUDY_FORMAT
    biomtdnn: str
    config: str
    seeds: tuple[int, ...]
    one_first_stage: bool  # whether every seed starts from the same one
    notes: tuple[str, ...]
    targets: tuple[StudyTarget, ...]
    arms: tuple[Arm, ...]
    contrasts: tuple[Contrast, ...]
    choices: tuple[DevChoice, ...]

    def write(self, folder: Path) -> None:
        write_text(folder / STUDY, self.model_dump_json(indent=2) + "\n")


def read_study(folder: Path) -> Study:
    if not (path := folder / STUDY).is_file():
        raise BiomtdnnError(f"{folder} holds no study.", "`biomtdnn ablate` makes one.")
    return Study.parse(read_versioned(path, STUDY_FORMAT), path)


def is_dev_only(folder: Path) -> bool:
    """Say whether a study has begun here, and shows no test score so far."""
    if not (folder / STUDY).is_file():
        return False
    return not any("test" in split for target in read_study(folder).targets for split in target.splits)


def predictions_file(run: Path, split: str) -> Path:
    return run / "predictions" / f"{split}.jsonl"


def read_predictions(folder: Path, run: ArmRun, split: str) -> list[dict[str, Any]]:
    """Read a run's answers, in the order of the split's examples. `folder` is the study's."""
    path = predictions_file(folder / run.folder, split)
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    except (OSError, ValueError):
        remedy = f"Delete {folder / run.folder}, and the study's command trains that run again."
        raise BiomtdnnError(f"{path} is missing or damaged.", remedy) from None
