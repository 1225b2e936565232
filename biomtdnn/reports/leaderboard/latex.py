"""This module writes the leaderboard as LaTeX, with one table for each board and split."""

import re
from collections import defaultdict

from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.rows import Board, BoardRow, group_into_boards

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Braces stop these from being read as options of the line break before.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r'\texttt{"}'}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def as_latex(rows: list[BoardRow]) -> str:
    tables = [_table(board, split) for board in group_into_boards(rows) for split in board.tabled_splits]
    return "\n".join(["% Needs \\usepackage{booktabs,tabularx}.\n", *tables])


def escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_ESCAPES))  # "--" would be a dash


def _table(board: Board, split: str) -> str:
    cells = [_cells_by_heading(row, split) for row, _ in board.scores(split)]
    columns = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    header = " & ".join(columns) + r" \\"
    body = [" & ".join(row[heading] for heading in columns) + r" \\" for row in cells]
    lines = [
        r"\begin{table*}",
        r"\small\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabularx}}{{\textwidth}}{{>{{\raggedright\arraybackslash}}X{'r' * (len(columns) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabularx}",
        rf"\caption{{{_caption(board, split)}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _cells_by_heading(row: BoardRow, split: str) -> dict[str, str]:
    ends, test = row.scores[split].interval, row.scores[split].comparison
    return {
        "System": escape(row.name),
        "Seeds": str(len(row.seeds)),
        "Dev": _math_mode(notation.mean_and_spread(row.scores.get("dev"))),
        escape(split.capitalize()): _math_mode(notation.mean_and_spread(row.scores[split])),
        r"95\% interval": f"$[{notation.percent(ends.low)}, {notation.percent(ends.high)}]$" if ends else "",
        r"$\Delta$": _math_mode(notation.signed(test.difference)) if test else "",
        "$p$": _math_mode(notation.p_value(test.holm_p)) if test else "",
    }


def _math_mode(figure: str) -> str:
    return figure and "$" + figure.replace("±", r"\pm") + "$"


def _caption(board: Board, split: str) -> str:
    scores = board.scores(split)
    sentences = [
        f"{escape(board.data)}, {escape(split)} ({scores[0][1].examples:,} examples): "
        rf"{escape(board.metric)} in percent, as mean $\pm$ standard deviation over seeds."
    ]
    if split == "dev":
        sentences.append("Dev chose each run's epoch.")
    if any(score.interval for _, score in scores):
        sentences.append("Intervals cover the examples, by bootstrap, and the seeds where there are several.")
    reasons = dict.fromkeys(score.why_no_interval for _, score in scores)
    sentences += [f"There is no interval where {reason}." for reason in reasons if reason]
    if against := board.reference_name(split):
        sentences.append(
            rf"$\Delta$ is the difference from {escape(against)}, "
            "and $p$ is its two-sided paired test with Holm's correction."
        )
    for field in ("encoder", "terminology"):
        users = defaultdict(list)
        for row, _ in scores:
            users[getattr(row, field) or "none"].append(row.name)
        uses = [f"{value} for {', '.join(names)}" for value, names in users.items()]
        sentences.append(f"{field.capitalize()}: {escape('; '.join(uses if len(users) > 1 else users))}.")
    return " ".join(sentences)
