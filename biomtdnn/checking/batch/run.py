"""Checks every row that a review's journal does not hold yet."""

import logging
from collections.abc import Iterable
from itertools import chain

from tqdm import tqdm

from biomtdnn.checking.batch.journal import Journal
from biomtdnn.checking.batch.rows import GROUP, check_group, fingerprint, sharing_sources
from biomtdnn.checking.checker import Checker
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.features.chunks import batched
from biomtdnn.inference.sharing import Workers

log = logging.getLogger(__name__)


def check_rows(checker: Checker, rows: Iterable[SummaryRow], journal: Journal, workers: Workers) -> None:
    groups, kept, read = batched(rows, GROUP), 0, sharing_sources(checker)
    # The rows are read again and compared, so that a row that was mended since is checked anew.
    for finished in workers.from_main(journal.finished_groups):
        if (group := next(groups, None)) is None or fingerprint(group) != finished:
            groups = chain([group] if group else [], groups)
            break
        kept += 1
    workers.from_main(lambda: journal.keep(kept))
    if kept:
        log.info("Resuming after %d rows.", kept * GROUP)
    with tqdm(initial=kept * GROUP, unit=" rows", disable=None if workers.is_main else True) as bar:
        for name, checked in workers.map(
            lambda group: (fingerprint(group), check_group(checker, group, read)), groups
        ):
            if workers.is_main:
                journal.add(name, checked)
            bar.update(len(checked))
