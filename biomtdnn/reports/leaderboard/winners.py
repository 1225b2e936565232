"""This module says in words which system is best on each board, and whether the tests establish that."""

from dataclasses import dataclass

from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.rows import Board, BoardRow, Score, best_row

_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Winner:
    """The finding on one split of a board."""

    board: Board
    split: str
    headline: str
    reasons: list[str]
    is_established: bool = False


def winners(boards: list[Board]) -> list[Winner]:
    """Give the finding on each reported split that has two or more rows to compare.

    A task that every run trained only for the sake of another gets none: runs are judged by their target.
    """
    boards = [board for board in boards if not all(row.auxiliary for row in board.rows)]
    splits = ((board, split) for board in boards for split in _deciding_splits(board))
    return [_winner(board, split) for board, split in splits if len(board.scores(split)) > 1]


def _deciding_splits(board: Board) -> list[str]:
    """Add dev where it has rows that no held-out split has, as after a sweep that tested only its choice."""
    is_whole = any(len(board.scores(split)) == len(board.rows) for split in board.reported_splits)
    return board.reported_splits if is_whole else board.tabled_splits


def _winner(board: Board, split: str) -> Winner:
    scores = board.scores(split)
    if (best := best_row([row for row, _ in scores], split)) is None:
        return Winner(board, split, "Only controls were scored.", [])
    top, named = best.scores[split], f"{board.metric} {notation.percent(best.scores[split].mean)}"
    others = sorted(
        ((row, score) for row, score in scores if row is not best), key=lambda pair: -pair[1].mean
    )
    if others[0][1].mean > top.mean:
        named += ", below a control"
    rivals = [(row, score) for row, score in others if not row.control]
    close = [(row, score) for row, score in rivals if not _is_behind(score)]
    is_established = bool(rivals) and not close and split != "dev"
    if not rivals:
        headline = f"{best.name} ({named}) is the only system beside the controls."
    elif is_established:
        headline = f"{best.name} is best ({named}), and that is established."
    else:
        place = "ties for the highest score" if rivals[0][1].mean == top.mean else "scores highest"
        headline = f"{best.name} {place} ({named}), but it is not established as the best."
    reasons = [_lead(*(close or rivals)[0])] if rivals else []
    if len(close) > 1:
        reasons.append(f"Nor is a lead established over {'; '.join(row.name for row, _ in close[1:])}.")
    for row, score in others:
        if row.control and not _is_behind(score):
            reasons.append(
                f"It is not shown to beat the control, {row.name}, at {notation.percent(score.mean)}."
            )
    if split == "dev":
        reasons.append("Dev chose each run's epoch, and so cannot establish a winner.")
    elif is_established and any(len(row.seeds) == 1 for row in (best, *(row for row, _ in rivals))):
        reasons.append(
            "A row has one seed, so this holds for these models and may not if they are trained again."
        )
    return Winner(board, split, headline, reasons, is_established)


def _is_behind(score: Score) -> bool:
    return bool((test := score.against_best) and test.difference < 0 and test.holm_p < _SIGNIFICANT)


def _lead(row: BoardRow, score: Score) -> str:
    if (test := score.against_best) is None:
        return f"Its lead over {row.name} could not be tested."
    ends = f"{notation.signed(-test.interval.high)} to {notation.signed(-test.interval.low)}"
    lead = f"{notation.percent(-test.difference)} points"
    return (
        f"Its lead over {row.name} is {lead} (95% interval {ends}, Holm p {notation.p_value(test.holm_p)})."
    )
