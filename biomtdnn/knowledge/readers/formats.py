"""Recognises each source's format and hands it to its reader."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile, list_files
from biomtdnn.knowledge.readers import icd10cm, rf2, rxnorm, umls
from biomtdnn.knowledge.readers.content import Content
from biomtdnn.knowledge.readers.graphs import read_graph
from biomtdnn.knowledge.readers.mesh import read_mesh
from biomtdnn.knowledge.readers.obo import read_obo

if TYPE_CHECKING:
    import networkx as nx

_OBO_OR_MESH_NAME = re.compile(r".*\.(obo|xml)(\.gz)?|desc\d{4}\.gz", re.IGNORECASE)
_OBO_START = re.compile(rb"^(\xef\xbb\xbf)?(format-version:|\[Term\])", re.MULTILINE)

_ReadTogether = Callable[[Sequence[SourceFile]], Content]


def read_sources(sources: Sequence["Path | nx.Graph"], keep: umls.UmlsFilter) -> list[Content]:
    """Read the sources in order. All are recognised before any is read, so a wrong one fails at once."""
    read_umls = partial(umls.read_umls, keep=keep)
    # The files of these formats only make sense together, so each format is one job with a growing list.
    together: list[tuple[Callable[[SourceFile], object], _ReadTogether]] = [
        (lambda file: rf2.TABLE_NAME.fullmatch(file.name), rf2.read_rf2),
        (lambda file: umls.TABLE_NAME.fullmatch(file.name), read_umls),
        (lambda file: rxnorm.TABLE_NAME.fullmatch(file.name), rxnorm.read_rxnorm),
        (icd10cm.is_part, icd10cm.read_icd10cm),
    ]
    parts: dict[_ReadTogether, list[SourceFile]] = {read: [] for _, read in together}
    shared_jobs = {read: partial(read, files) for read, files in parts.items()}
    jobs: list[Callable[[], Content]] = []
    for source in sources:
        if not isinstance(source, Path):
            jobs.append(partial(read_graph, source))
            continue
        before = len(jobs)
        files = list(list_files(source))
        for file in files:
            if reader := next((reader for is_part, reader in together if is_part(file)), None):
                parts[reader].append(file)
                jobs.append(shared_jobs[reader])
            elif (len(files) == 1 or _OBO_OR_MESH_NAME.fullmatch(file.name)) and (read := _reader_for(file)):
                jobs.append(partial(read, file))
        if len(jobs) == before:
            raise BiomtdnnError(
                f"{source} holds no terminology in a known format: SNOMED CT RF2 (sct2_Concept_…), "
                "UMLS (MRCONSO.RRF), RxNorm (RXNCONSO.RRF), ICD-10-CM's order file or tabular XML, "
                "OBO or MeSH descriptor XML."
            )
    if keep != umls.UmlsFilter() and not parts[read_umls]:
        raise BiomtdnnError("The UMLS filters apply to no source: none holds MRCONSO.RRF. Leave them out.")
    return [job() for job in dict.fromkeys(jobs)]


def _reader_for(file: SourceFile) -> Callable[[SourceFile], Content] | None:
    head = file.head()
    if b"DescriptorRecordSet" in head:
        return read_mesh
    if _OBO_START.search(head) or file.suffix == ".obo":
        return read_obo
    return None
