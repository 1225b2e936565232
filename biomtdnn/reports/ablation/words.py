"""This module says in words what a study has established, and what it has not."""

from collections import Counter
from dataclasses import dataclass

from biomtdnn.knowledge.slices import RELATED
from biomtdnn.reports.ablation.correction import FEWEST_SEEDS
from biomtdnn.reports.ablation.summary import ContrastResult, Difference, StudySummary, TargetResult
from biomtdnn.reports.leaderboard.comparisons import FEWEST_EXAMPLES
from biomtdnn.reports.leaderboard.notation import p_value, percent, signed

METHOD = (
    "Scores are in percent. A difference is paired by seed and by example, and its 95% interval covers both. "
    f"It is established if it holds on held-out data, over {FEWEST_SEEDS} seeds or more, with Holm's p below "
    "0.05. That p allows for all of the study's questions, and the intervals do not. It is suggested if only "
    "its interval excludes zero. Dev chose each run's epoch and the arm to use, so it establishes nothing."
)


@dataclass(frozen=True)
class Finding:
    """One statement about a target, for a reader."""

    claim: str
    detail: str = ""
    is_established: bool = False

    def __str__(self) -> str:
        return f"{self.claim} {self.detail}".strip()


def figures(difference: Difference | None) -> str:
    if difference is None:
        return ""
    ends = difference.interval
    return signed(difference.mean) + (f" ({signed(ends[0])} to {signed(ends[1])})" if ends else "")


def holm(difference: Difference | None) -> str:
    return p_value(difference.holm_p) if difference and difference.holm_p is not None else ""


def verdict(difference: Difference | None, split: str) -> str:
    if difference is None:
        return "not yet run"
    way = "gain" if difference.mean > 0 else "loss"
    clear = f"{way} on dev" if split == "dev" else f"established {way}"
    grades = {"clear": clear, "suggested": f"suggested {way}", "none": "unresolved", "untested": "not tested"}
    return grades[difference.strength]


def size(rows: int, target: TargetResult) -> str:
    return f"all {rows:,} rows" if rows == target.rows else f"{rows:,} rows"


def headline(summary: StudySummary) -> str:
    """Count the study's questions by their answers."""
    deciding = [(one, target.deciding_split) for target in summary.targets for one in target.contrasts]
    if not deciding:
        return "The study compares no arms, so it has only scores."
    tally = Counter(verdict(one.differences.get(split), split) for one, split in deciding)
    answers = ", ".join(
        f"{count} {_plural(name) if count > 1 else name}" for name, count in sorted(tally.items())
    )
    asked = f"The study asks {_counted(len(deciding), 'question')}: {answers}."
    if any(name.startswith("established") for name in tally):
        return asked
    is_dev_only = all(split == "dev" for _, split in deciding)
    return f"Nothing is established{', as no held-out split is scored' * is_dev_only}. {asked}"


def cautions(summary: StudySummary) -> list[str]:
    """List what limits the whole study."""
    lines, total = [], sum(summary.runs.values())
    if summary.runs.get("pending"):
        done = f"{summary.runs.get('finished', 0)} of {total} runs are done"
        lines.append(f"The study is not finished: {done}. Each question uses the seeds that both arms have.")
    if diverged := summary.runs.get("diverged"):
        lines.append(f"{_counted(diverged, 'run')} diverged. Leaving those out flatters their arms.")
    if any(0 < len(one.seeds) < FEWEST_SEEDS for target in summary.targets for one in target.contrasts):
        lines.append(f"A question with fewer than {FEWEST_SEEDS} seeds cannot have an established answer.")
    if summary.one_first_stage:
        lines.append("All seeds start from one first stage, so the intervals leave out that stage's chance.")
    return [*lines, *summary.notes]


def findings(target: TargetResult) -> list[Finding]:
    """State each difference that some split shows, then what is left open, and what dev chose."""
    split = target.deciding_split
    scored = [one for one in target.contrasts if one.differences]
    shown = [one for one in scored if any(map(_is_shown, one.differences.values()))]
    shown.sort(
        key=lambda one: ("clear", "suggested", "none", "untested").index(one.differences[split].strength)
    )
    found = [_of_contrast(one, target) for one in shown]
    found += [_of_slice(one, name, target) for one in scored for name in _clear_slices(one, split)]
    rest = [one.differences[split] for one in scored if one not in shown]
    return [*found, *_of_the_rest(rest, bool(shown), split), *_of_reach(target), *_of_choices(target)]


def _is_shown(difference: Difference) -> bool:
    return difference.strength in ("clear", "suggested")


def _clear_slices(contrast: ContrastResult, split: str) -> list[str]:
    """List the slices with a clear difference. Only the related pairs may repeat what the whole says."""
    whole = contrast.differences[split]
    clear = {name: one for name, one in whole.slices.items() if one.strength == "clear"}
    if whole.strength != "clear":
        return list(clear)
    return [name for name, one in clear.items() if name == RELATED or one.mean * whole.mean < 0]


def _of_contrast(contrast: ContrastResult, target: TargetResult) -> Finding:
    split = target.deciding_split
    own, others = contrast.differences[split], [name for name in contrast.differences if name != split]
    claim = f"{_grade(own, split)} with {size(contrast.rows, target)}, {_lead(contrast, own)}."
    elsewhere = [f"On {name} it is {figures(contrast.differences[name])}." for name in others]
    detail = " ".join([f"On {split} the difference is {figures(own)}, Holm p {holm(own)}.", *elsewhere])
    return Finding(claim, detail, own.strength == "clear" and split != "dev")


def _of_slice(contrast: ContrastResult, name: str, target: TargetResult) -> Finding:
    split = target.deciding_split
    own, examples = contrast.differences[split].slices[name], target.splits[split].slices[name]
    claim = f"{_grade(own, split)} with {size(contrast.rows, target)}, on “{name}”, {_lead(contrast, own)}."
    place = f"those {examples:,} {split} examples"
    detail = f"On {place} the difference in {target.slice_metric} is {figures(own)}, Holm p {holm(own)}."
    return Finding(claim, detail, split != "dev")


def _grade(difference: Difference, split: str) -> str:
    if difference.strength == "clear":
        return "Clear on dev:" if split == "dev" else "Established:"
    return "Suggested, not established:" if _is_shown(difference) else f"Not confirmed on {split}:"


def _lead(contrast: ContrastResult, difference: Difference) -> str:
    if not _is_shown(difference):
        return f"“{contrast.arm}” is not shown to differ from “{contrast.against}”"
    way = "beats" if difference.mean > 0 else "trails"
    return f"“{contrast.arm}” {way} “{contrast.against}” by {percent(abs(difference.mean))} points"


def _of_the_rest(rest: list[Difference], has_others: bool, split: str) -> list[Finding]:
    found, intervals = [], [one.interval for one in rest if one.interval]
    if intervals:
        questions = _counted(len(intervals), "other question" if has_others else "question")
        low, high = min(low for low, _ in intervals), max(high for _, high in intervals)
        reach = f"on {split} the intervals reach from {signed(low)} to {signed(high)} points"
        found.append(
            Finding(f"No difference is shown for {questions}.", f"That does not rule one out: {reach}.")
        )
    if untested := len(rest) - len(intervals):
        cause = f"A test needs {FEWEST_EXAMPLES} examples, and a metric that has a bootstrap formula."
        found.append(Finding(f"{_counted(untested, 'question')} could not be tested.", cause))
    return found


def _of_reach(target: TargetResult) -> list[Finding]:
    """Say how many pairs the terminology could help with, since that bounds what knowledge can show."""
    scored = target.splits.get(split := target.deciding_split)
    if not (scored and RELATED in scored.slices and any(arm.knowledge for arm in target.arms)):
        return []
    share = scored.slices[RELATED] / scored.examples
    claim = f"{share:.0%} of the {split} pairs have related concepts in {target.slice_terminology}."
    return [Finding(claim, f"Ten points of accuracy on those would add {10 * share:.1f} to the whole.")]


def _of_choices(target: TargetResult) -> list[Finding]:
    chosen = [arm for arm in target.arms if arm.chosen and arm.scores]
    choices = [
        f"“{arm.name}” with {size(arm.rows, target)} "
        f"({', '.join(f'{split} {percent(score.mean)}' for split, score in arm.scores.items())})"
        for arm in chosen
    ]
    return [Finding(f"Dev chooses {'; '.join(choices)}.")] if chosen else []


def _plural(answer: str) -> str:
    return answer.replace("gain", "gains").replace("loss", "losses")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
