"""Recognises each source's format and hands it to its reader."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile, list_files
from biomtdnn.knowledge.readers import rf2, umls
from biomtdnn.knowledge.readers.content import Content
from biomtdnn.knowledge.readers.graphs import read_graph
from biomtdnn.knowledge.readers.mesh import read_mesh
from biomtdnn.knowledge.readers.obo import read_obo

if TYPE_CHECKING:
    import networkx as nx

_OBO_OR_MESH_NAME = re.compile(r".*\.(obo|xml)(\.gz)?|desc\d{4}\.gz", re.IGNORECASE)
_OBO_START = re.compile(rb"^(\xef\xbb\xbf)?(format-version:|\[Term\])", re.MULTILINE)


def read_sources(sources: Sequence["Path | nx.Graph"], keep: umls.UmlsFilter) -> list[Content]:
    """Read the sources in order. All are recognised before any is read, so a wrong one fails at once."""
    rf2_files: list[SourceFile] = []
    umls_files: list[SourceFile] = []
    # RF2 packages and UMLS parts only make sense together, so each kind is one job with a growing list.
    read_rf2, read_umls = partial(rf2.read_rf2, rf2_files), partial(umls.read_umls, umls_files, keep)
    jobs: list[Callable[[], Content]] = []
    for source in sources:
        if not isinstance(source, Path):
            jobs.append(partial(read_graph, source))
            continue
        before = len(jobs)
        files = list(list_files(source))
        for file in files:
            if rf2.TABLE_NAME.fullmatch(file.name):
                rf2_files.append(file)
                jobs.append(read_rf2)
            elif umls.TABLE_NAME.fullmatch(file.name):
                umls_files.append(file)
                jobs.append(read_umls)
            elif (len(files) == 1 or _OBO_OR_MESH_NAME.fullmatch(file.name)) and (read := _reader_for(file)):
                jobs.append(partial(read, file))
        if len(jobs) == before:
            raise BiomtdnnError(
                f"{source} holds no terminology in a known format: SNOMED CT RF2 (sct2_Concept_…), "
                "UMLS (MRCONSO.RRF), OBO or MeSH descriptor XML."
            )
    if keep != umls.UmlsFilter() and not umls_files:
        raise BiomtdnnError("The UMLS filters apply to no source: none holds MRCONSO.RRF. Leave them out.")
    return [job() for job in dict.fromkeys(jobs)]


def _reader_for(file: SourceFile) -> Callable[[SourceFile], Content] | None:
    head = file.head()
    if b"DescriptorRecordSet" in head:
        return read_mesh
    if _OBO_START.search(head) or file.suffix == ".obo":
        return read_obo
    return None
