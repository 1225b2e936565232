"""This module lays out a study's tables, which the page and the Markdown share, and writes the Markdown."""

import statistics
from dataclasses import dataclass

from biomtdnn.reports.ablation import words
from biomtdnn.reports.ablation.summary import ArmScore, ContrastResult, Difference, StudySummary, TargetResult
from biomtdnn.reports.leaderboard.naming import setting_as_text
from biomtdnn.reports.leaderboard.notation import percent
from biomtdnn.reports.leaderboard.tables import escape_markdown, markdown_table

_MARKS = {"clear": " **", "suggested": " *"}
_MARKS_NOTE = "* marks an interval that excludes zero, and ** one that also survives Holm's correction."
_TRANSFER = ("task", "tasks", "removal")


@dataclass(frozen=True)
class StudyTable:
    """A table of text, whose first `labels` columns name its rows and whose others hold figures."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def as_markdown(summary: StudySummary) -> str:
    parts = [f"# Ablation: {escape_markdown(summary.config)}\n", findings_markdown(summary)]
    parts += [_markdown(transfer_table(summary)), f"{words.METHOD}\n"]
    for target in (target for target in summary.targets if target.splits):
        tables = [questions_table(target), *(scores_table(target, split) for split in target.splits)]
        parts += [f"## {escape_markdown(target.name)}\n", f"{escape_markdown(description(target))}\n"]
        parts += map(_markdown, [*tables, *slice_tables(target, target.deciding_split)])
    return "\n".join(filter(None, parts))


def findings_markdown(summary: StudySummary) -> str:
    parts = [escape_markdown(" ".join([words.headline(summary), *words.cautions(summary)])) + "\n"]
    for target in summary.targets:
        if items := "".join(f"- {escape_markdown(str(one))}\n" for one in words.findings(target)):
            parts.append(f"{escape_markdown(f'{target.name} ({target.metric})')}:\n\n{items}")
    return "\n".join(parts)


def _markdown(table: StudyTable) -> str:
    heading = f"### {escape_markdown(table.title)}\n\n{escape_markdown(table.note)}\n\n"
    return heading + markdown_table(table.header, table.rows) if table.rows else ""


def description(target: TargetResult) -> str:
    splits = "; ".join(
        f"{name}, {one.examples:,} examples of {one.source}" for name, one in target.splits.items()
    )
    encoders = ", ".join(dict.fromkeys(arm.encoder for arm in target.arms))
    return f"Scored by {target.metric} on {splits}. Encoder: {encoders}."


def questions_table(target: TargetResult) -> StudyTable:
    split, rows = target.deciding_split, []
    for one in target.contrasts:
        figures = [words.figures(one.differences.get(name)) for name in target.splits]
        own = one.differences.get(split)
        tested = [str(len(one.seeds)), *figures, words.holm(own), words.verdict(own, split)]
        rows.append([one.arm, one.against, f"{one.rows:,}", *tested])
    header = ["Arm", "Against", "Rows", "Seeds", *map(str.capitalize, target.splits), "Holm p", "Answer"]
    note = (
        f"The difference in {target.metric}, with its 95% interval. Holm's p and the answer are for {split}."
    )
    return StudyTable("Questions", note, header, rows, labels=2)


def scores_table(target: TargetResult, split: str) -> StudyTable:
    cells = {(arm.name, arm.rows): _mean_and_spread(arm.scores.get(split)) for arm in target.arms}
    names = dict.fromkeys(arm.name for arm in target.arms)
    rows = [[name, *(cells.get((name, rows), "") for rows in target.sizes)] for name in names]
    header = ["Arm", *(words.size(rows, target).capitalize() for rows in target.sizes)]
    return StudyTable(f"Scores on {split}", "Mean ± standard deviation over seeds.", header, rows)


def _mean_and_spread(score: ArmScore | None) -> str:
    if score is None:
        return ""
    return percent(score.mean) + (f" ± {percent(statistics.stdev(score.values))}" if score.values[1:] else "")


def transfer_table(summary: StudySummary) -> StudyTable:
    """Give each target and size a row, and each task that was trained beside it a column."""
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for target in summary.targets:
        split = target.deciding_split
        for one in (one for one in target.contrasts if one.kind in _TRANSFER):
            cells = rows.setdefault((target.name, f"{one.rows:,}", split), {})
            cells[_added(one)] = _marked(one.differences.get(split))
    added = list(dict.fromkeys(name for cells in rows.values() for name in cells))
    body = [[*labels, *(cells.get(name, "") for name in added)] for labels, cells in rows.items()]
    note = f"What the other tasks add to a target's score, with its 95% interval. {_MARKS_NOTE}"
    return StudyTable("Transfer between tasks", note, ["Target", "Rows", "Split", *added], body, labels=3)


def _added(contrast: ContrastResult) -> str:
    return (
        f"{contrast.task}, added to the rest" if contrast.kind == "removal" else contrast.task or contrast.arm
    )


def _marked(difference: Difference | None) -> str:
    return words.figures(difference) + (_MARKS.get(difference.strength, "") if difference else "")


def slice_tables(target: TargetResult, split: str) -> list[StudyTable]:
    """Tabulate the contrasts by slice, and then the arms. Neither has rows if the split has no slices."""
    sizes = {name: count for name, count in target.splits[split].slices.items() if count}
    header = [f"{name} ({count:,})" for name, count in sizes.items()]
    tested = [(one, one.differences[split].slices) for one in target.contrasts if one.differences]
    differences = [
        [one.arm, one.against, f"{one.rows:,}", *(_marked(slices.get(name)) for name in sizes)]
        for one, slices in tested
        if slices
    ]
    scores = [
        [arm.name, f"{arm.rows:,}", *(percent(arm.scores[split].slices.get(name)) for name in sizes)]
        for arm in target.arms
        if arm.scores and arm.scores[split].slices
    ]
    by = f" Every arm is sliced by the concepts of {target.slice_terminology}." * bool(
        target.slice_terminology
    )
    about = f"{target.slice_metric}. Each slice is headed by its number of examples."
    return [
        StudyTable(
            f"Differences by slice, on {split}",
            f"The difference in {about} {_MARKS_NOTE}",
            ["Arm", "Against", "Rows", *header],
            differences,
            labels=2,
        ),
        StudyTable(f"Scores by slice, on {split}", f"Mean {about}{by}", ["Arm", "Rows", *header], scores),
    ]


def arms_table(target: TargetResult) -> StudyTable:
    rows = []
    for arm in target.arms:
        settings = ", ".join(f"{key}={setting_as_text(value)}" for key, value in arm.settings.items())
        about = [", ".join(arm.tasks), arm.knowledge or "", settings, arm.folder]
        rows.append([arm.name, *about, f"{arm.rows:,}", str(len(arm.seeds))])
    header = ["Arm", "Other tasks", "Knowledge", "Own settings", "Folder", "Rows", "Seeds"]
    return StudyTable(
        "Arms", "Each folder is inside the study's, and has a run for each seed.", header, rows, 5
    )
