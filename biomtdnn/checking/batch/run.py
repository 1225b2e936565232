"""Checks every row that a review's journal does not hold yet."""

import logging
from collections.abc import Iterable
from itertools import chain
from typing import Any

from tqdm import tqdm

from biomtdnn.checking.batch.journal import Journal
from biomtdnn.checking.batch.rows import GROUP, RowChecker, fingerprint
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.features.chunks import batched
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.sharing import Workers
from biomtdnn.models.second_reader import FOLDER

log = logging.getLogger(__name__)


def describe_model(engine: Engine) -> dict[str, Any]:
    """Name what decides the answers. The second reader is opened, so that a fault in it shows now."""
    manifest, second = engine.manifest, engine.second_reader and describe_model(engine.second_reader())
    if second and second["encoder"] == FOLDER:  # a saved copy is known only by its folder's name
        second["encoder"] = manifest.second_reader
    linking = engine.linking
    return {
        "encoder": manifest.encoder,
        "fingerprint": manifest.fingerprint,
        "labels": {head.name: list(head.labels) for head in manifest.heads},
        "terminology": linking and linking.terminology.name,
        "knowledge_fingerprints": linking and [linking.terminology.fingerprint, linking.rules.fingerprint],
        "abstain_below": manifest.abstain_below,
        "second_reader": second,
    }


def check_rows(checker: RowChecker, rows: Iterable[SummaryRow], journal: Journal, workers: Workers) -> None:
    groups, kept = batched(rows, GROUP), 0
    # The rows are read again and compared, so that a row that was mended since is checked anew.
    for finished in workers.from_main(journal.finished_groups):
        if (group := next(groups, None)) is None or fingerprint(group) != finished:
            groups = chain([group] if group else [], groups)
            break
        kept += 1
    workers.from_main(lambda: journal.keep(kept))
    if kept:
        log.info("Resuming after row %d.", kept * GROUP)
    with tqdm(initial=kept * GROUP, unit=" rows", disable=None if workers.is_main else True) as bar:
        for name, checked in workers.map(lambda group: (fingerprint(group), checker.check(group)), groups):
            if workers.is_main:
                journal.add(name, checked)
            bar.update(len(checked))
