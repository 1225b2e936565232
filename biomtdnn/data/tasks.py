"""Finds the task that a user names: a built-in one, a YAML file, or a labelled file or folder."""

from collections.abc import Sequence
from pathlib import Path

from biomtdnn.data.plain import plain_task
from biomtdnn.data.task_spec import TaskSpec, TypeAndLabels
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.locations import builtin_folder
from biomtdnn.settings import read_yaml, suggestion
from biomtdnn.settings.dotted_keys import DottedKeys


def builtin_tasks() -> list[str]:
    return sorted(path.stem for path in builtin_folder("tasks").glob("*.yaml"))


def load_task(
    task: str | Path,
    file_as: str = "train",
    heads: Sequence[TypeAndLabels] = (),
    slice_by: Sequence[str] = (),
) -> TaskSpec:
    """Load a task. Only a string can name a built-in one, since `Path("./rqe")` loses its dot.

    A lone file is the split `file_as`. Its labels are those of one of `heads`, if they fit.
    """
    path, known = Path(task).expanduser(), builtin_tasks()
    name = str(task).lower()
    if isinstance(task, str) and name in known:
        path = builtin_folder("tasks") / f"{name}.yaml"
    elif path.suffix.lower() not in (".yaml", ".yml"):
        if name and (file := SourceFile.at(path)).exists():
            return plain_task(file, file_as, heads, slice_by).sliced_by(slice_by)
        if path.suffix or not isinstance(task, str):
            raise BiomtdnnError(f"There is no file {path}.")
        raise BiomtdnnError(
            f"Unknown task '{task}'. {suggestion(name, known)} "
            "`biomtdnn list` shows the built-in tasks; your own is a labelled file or a .yaml file."
        )
    spec = TaskSpec.parse({"name": path.stem} | DottedKeys(TaskSpec).nest(read_yaml(path), path), path)
    spec._home = path.absolute().parent
    return spec.sliced_by(slice_by)
