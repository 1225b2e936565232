"""Finds a split's rows: at a place that the user named, in the data folder, at an address or on the hub."""

import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from biomtdnn.data.hub import hub_source, read_hub
from biomtdnn.data.tables.records import pick_fields
from biomtdnn.data.tables.rows import CARRIED, Row, WantedColumns, column_names
from biomtdnn.data.tables.tables import read_table
from biomtdnn.data.task_spec import Join, TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.data_files import find_beside, find_within
from biomtdnn.files.downloads import download
from biomtdnn.files.locations import data_folder


class MissingData(BiomtdnnError):
    """A task's data is not at hand. The message says how to get it."""


def open_rows(
    spec: TaskSpec, split: str, data: str | Path | None, location: str | Path | None
) -> tuple[Iterator[Row], str]:
    """Return the split's rows, and a description of their source that holds no local path."""
    names = spec.files(split)
    if split in spec._rows:
        if location:
            raise BiomtdnnError(f"{spec.name} is given by its own files, so it takes no other location.")
        return iter(spec._rows[split]), names[0]
    files = _find_files(spec, names, data, location)
    if names and len(files) == len(names):
        return _file_rows(spec, split, files), ", ".join(_source_name(*named) for named in files.items())

    lacking = [name for name in names if name not in files]
    trouble = ""
    try:
        if spec.url and not location:
            base = spec.url.rstrip("/")
            for name in lacking:
                files[name] = SourceFile(download(f"{base}/{urllib.parse.quote(name)}", spec.checksums[name]))
            return _file_rows(spec, split, files), f"{', '.join(names)} from {base}"
        if spec.hub and not location:
            hub_split = spec.splits[split].hub or split
            rows = pick_fields(read_hub(spec.hub, hub_split), _columns(spec, split, on_hub=True))
            return rows, hub_source(spec.hub, hub_split)
    except BiomtdnnError as error:
        trouble = str(error)
    sentences = [f"No data for the {split} split of {spec.name}.", trouble]
    if lacking:
        sentences.append(_where_to_put(spec, " and ".join(lacking), data, location))
    raise MissingData(" ".join(filter(None, [*sentences, spec.how_to_get.strip()])))


def local_files(spec: TaskSpec, data: str | Path | None, location: str | Path | None) -> list[Path]:
    """List the user's files and zips that hold any split of the task."""
    names = [name for split in spec.splits for name in spec.files(split)]
    return [file.path for file in _find_files(spec, names, data, location).values()]


def _find_files(
    spec: TaskSpec, names: Sequence[str], data: str | Path | None, location: str | Path | None
) -> dict[str, SourceFile]:
    place = Path(location).expanduser() if location else None
    found = {name: _find_at(place, name, spec) if place else _find_local(spec, name, data) for name in names}
    return {name: file for name, file in found.items() if file}


def _source_name(name: str, file: SourceFile) -> str:
    """Name a file, with a folder only where the task's YAML file gives one below its own."""
    is_below = file.title == PurePosixPath(name).name and not name.startswith(("/", "~", ".."))
    return name if is_below else file.title


def _find_local(spec: TaskSpec, name: str, data: str | Path | None) -> SourceFile | None:
    if spec.data_subfolder is None:
        return find_beside(spec.home, name)
    folder = data_folder(data)
    if folder and not folder.is_dir():
        raise MissingData(f"The data folder {folder} does not exist. Check `data` or BIOMTDNN_DATA.")
    return find_within(folder / spec.data_subfolder, name) if folder else None


def _find_at(place: Path, name: str, spec: TaskSpec) -> SourceFile | None:
    if not SourceFile.at(place).exists():
        raise MissingData(f"{place} does not exist. {spec.how_to_get}".strip())
    base = PurePosixPath(name).name
    known = [PurePosixPath(file).name for split in spec.splits for file in spec.files(split)]
    distinct = len({file for split in spec.splits for file in spec.files(split)})
    # Where the task's files have names of their own, their folders need not match.
    wanted = base if len(set(known)) == distinct else name
    if place.is_dir() or place.suffix.lower() == ".zip":
        return find_within(place, wanted)
    if distinct == 1 or place.name.removesuffix(".gz") == wanted:
        return SourceFile.at(place)
    # One of the task's files stands for its folder. Any other file would serve as train, dev and test alike.
    return find_beside(place.parent, wanted) if place.name.removesuffix(".gz") in known else None


def _where_to_put(spec: TaskSpec, names: str, data: str | Path | None, location: str | Path | None) -> str:
    if location:
        return f"{location} does not hold {names}."
    if spec.data_subfolder is None:
        return f"Cannot find {names} from {spec.home}, the folder of the task's YAML file."
    if folder := data_folder(data):
        return f"Put {names}, zipped or not, in {folder / spec.data_subfolder}/."
    return f"Put {names}, zipped or not, in DATA/{spec.data_subfolder}/ and set BIOMTDNN_DATA=DATA."


def _columns(spec: TaskSpec, split: str, on_hub: bool = False) -> WantedColumns:
    single = not spec.task_type.reads_pairs
    roles = ["first"] + ["second"] * (not single) + ["label"] * spec.labelled(split)
    names = {role: column_names(role, getattr(spec.columns, role), single) for role in roles}
    for role in [role for role in roles if not getattr(spec.columns, role)]:
        names[role] = spec.task_type.reader.column_names.get(role, ()) + names[role]
    others = spec.task_type.reader.label_columns if "label" in roles and not spec.columns.label else {}
    if on_hub:
        names = {role: tuple(dict.fromkeys(names[role] + column_names(role, None, single))) for role in roles}
    if spec.columns.group:
        names["group"] = (spec.columns.group,)
    if spec.columns.id:
        names["id"] = (spec.columns.id, "idx") if on_hub else (spec.columns.id,)
    extras = spec.task_type.reader.optional_columns
    if spec.labelled(split):
        extras = extras | {one.role: (one.spec.column or one.name,) for one in spec.other_targets}
        extras |= {CARRIED + name: (name,) for name in spec.columns.slices}
    optional = frozenset(["id"] * on_hub + [*others, "label"] * bool(others) + [*extras])
    return WantedColumns(names | others | extras, optional, keeps_space=spec.points_into_text)


def _file_rows(spec: TaskSpec, split: str, files: Mapping[str, SourceFile]) -> Iterator[Row]:
    wanted, join = _columns(spec, split), spec.join
    names = dict(wanted.names)
    if join and join.gives in names:
        joined = _read_joined(files[join.file], join, names.pop(join.gives))
        names["key"] = (join.key,)
        if join.pick:
            names["pick"] = (join.pick.partition(".")[0],)
    wanted = replace(wanted, names=names)
    for name in spec.splits[split].files:
        for row in read_table(files[name], wanted, spec.splits[split].header, spec.quoting):
            if join and "key" in names:
                if row.text("key") not in joined:
                    raise BiomtdnnError(f"{row.where}: this {join.key} is not in {files[join.file]}.")
                other = joined[row.text("key")]
                value = other.cells["value"]
                row.cells[join.gives] = _pick_sentences(value, row, join.pick) if join.pick else value
                if join.gives == "label":
                    row.where += f" (labelled by {other.where})"
            yield row


def _read_joined(file: SourceFile, join: Join, names: Sequence[str]) -> dict[str, Row]:
    key = join.file_key or join.key
    rows: dict[str, Row] = {}
    for row in read_table(file, WantedColumns({"key": (key,), "value": names})):
        earlier = rows.setdefault(row.text("key"), row)
        if earlier.cells["value"] != row.cells["value"]:
            raise BiomtdnnError(f"{row.where}: this {key} has another value at {earlier.where}.")
    return rows


def _pick_sentences(sentences: object, row: Row, pick: str) -> str:
    """Join those of `sentences` whose numbers the row lists in the column that `pick` names."""
    field, chosen = pick.partition(".")[2], row.cells["pick"]
    try:
        numbers = [int(item[field] if field else item) for item in chosen]
        if isinstance(sentences, list) and isinstance(chosen, list) and min(numbers) >= 0:
            return " ".join(sentences[number].strip() for number in numbers)
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    raise BiomtdnnError(f"{row.where}: {pick} must list sentences of the joined text, counted from 0.")
