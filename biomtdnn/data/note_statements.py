"""Reads statements about public notes and transcripts. The package holds the statements, and no note."""

import json
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biomtdnn.data.sources import MissingData
from biomtdnn.data.tables.rows import Row, WantedColumns
from biomtdnn.data.tables.tables import read_table
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.downloads import download
from biomtdnn.files.locations import builtin_folder, data_folder
from biomtdnn.settings import read_yaml

_ACI = ("train.csv", "valid.csv", "clinicalnlp_taskB_test1.csv", "clinicalnlp_taskC_test2.csv")
_MTS = {
    "train-": "MTS-Dialog-TrainingSet.csv",
    "test1-": "MTS-Dialog-TestSet-1-MEDIQA-Chat-2023.csv",
    "test2-": "MTS-Dialog-TestSet-2-MEDIQA-Sum-2023.csv",
}
_MEDEC = "MEDEC-MS-ValidationSet-with-GroundTruth-and-ErrorType.csv"
# For each source that is a table: its files with the prefix of their ids, and its columns of ids and texts.
_TABLES = {
    "aci-note": ([("", name) for name in _ACI], "encounter_id", "note"),
    "aci-transcript": ([("", name) for name in _ACI], "encounter_id", "dialogue"),
    "mts-note": (list(_MTS.items()), "ID", "section_text"),
    "mts-dialogue": (list(_MTS.items()), "ID", "dialogue"),
    "medec": ([("", _MEDEC)], "Text ID", "Text"),
}


@dataclass(frozen=True)
class NoteStatement:
    """A labelled statement about a public note, with the note's text."""

    note_id: str  # SOURCE/ID
    note: str
    statement: str
    label: str  # supported, contradicted or not stated
    kind: str  # faithful, or the kind of error
    evidence: tuple[tuple[int, int], ...] = ()  # the parts of the note that bear on it
    wrong: tuple[int, int] | None = None  # the part of a false statement that makes it false


def read_statements(split: str, data: str | Path | None = None) -> list[NoteStatement]:
    """Read the train, dev or test statements, each with its note."""
    lines = (builtin_folder("tasks") / "note-statements" / f"{split}.jsonl").read_bytes().splitlines()
    records = [json.loads(line) for line in lines]
    ids = dict.fromkeys(record["note"] for record in records)
    sources = {id.partition("/")[0] for id in ids}
    notes = {id: note for source in sources for id, note in _notes(source, ids, data)}
    return [_statement(record, notes[record["note"]]) for record in records]


def _statement(record: dict[str, Any], note: str) -> NoteStatement:
    evidence = tuple((start, end) for start, end in record["evidence"])
    wrong = tuple(record["wrong"]) if "wrong" in record else None
    judged = record["statement"], record["label"], record["kind"]
    return NoteStatement(record["note"], note, *judged, evidence, wrong)


def _notes(source: str, wanted: dict[str, None], data: str | Path | None) -> Iterator[tuple[str, str]]:
    """Yield a source's notes exactly as they are published, so that the stored offsets hold."""
    if source not in _TABLES:  # PriMock57, which has a file for each note
        for id in (id for id in wanted if id.startswith(source)):
            yield id, json.loads(_locate(id.partition("/")[2] + ".json", data).read_bytes())["note"]
        return
    files, id_column, text_column = _TABLES[source]
    for prefix, name in files:
        for row in source_rows(name, data, id_column, text_column):
            if (id := f"{source}/{prefix}{row.text(id_column, allow_empty=True)}") in wanted:
                yield id, row.cells[text_column]


def written_notes(data: str | Path | None = None) -> Iterator[str]:
    """Yield every note of ACI-Bench, MTS-Dialog and MEDEC."""
    for files, _, column in (_TABLES[source] for source in ("aci-note", "mts-note", "medec")):
        for _, name in files:
            yield from (
                row.text(column, allow_empty=True, keep_space=True) for row in source_rows(name, data, column)
            )


def source_rows(
    name: str, data: str | Path | None, *columns: str, keeps_space: bool = False
) -> Iterator[Row]:
    """Read some columns of a file that `sources.yaml` lists, from the data folder or a download."""
    wanted = WantedColumns({column: (column,) for column in columns}, keeps_space=keeps_space)
    return read_table(SourceFile(_locate(name, data)), wanted)


def _locate(name: str, data: str | Path | None) -> Path:
    sources = read_yaml(builtin_folder("tasks") / "note-statements" / "sources.yaml")["sources"]
    source = next(one for one in sources if name in one.get("checksums", one.get("published_as")))
    root = data_folder(data)
    if root and (root / source["folder"] / name).is_file():
        return root / source["folder"] / name
    try:
        published = urllib.parse.quote(source.get("published_as", {}).get(name, name))
        return download(f"{source['url']}/{published}", source.get("checksums", {}).get(name))
    except BiomtdnnError as error:
        remedy = f"Or put {name} in DATA/{source['folder']}/ and set BIOMTDNN_DATA=DATA."
        raise MissingData(f"{error} {remedy}") from None
