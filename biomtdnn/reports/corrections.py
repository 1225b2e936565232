"""Says what `adapt` fitted to a user's verdicts on a checker, and why, as figures and in words."""

from typing import Any

from biomtdnn.experiments.adaptation.ladder import NOTHING, SCALE, SHIFT, WEIGHTS, Choice, Trial
from biomtdnn.experiments.adaptation.omissions import OmissionShift
from biomtdnn.experiments.adaptation.outcome import Adaptation, FittedFlags

_RUNGS = {
    SHIFT: "a shift of the threshold",
    SCALE: "a shift and a scale of the checker's doubt",
    WEIGHTS: "a small layer of weights on the adapter's vectors",
}


def what_was_fitted(adaptation: Adaptation) -> dict[str, Any] | None:
    flags, omissions = adaptation.flags, adaptation.omissions
    if not (flags or omissions):
        return None
    words = (_of_flags(flags) if flags else []) + ([_of_omissions(omissions)] if omissions else [])
    return {
        "flags": flags and _figures(flags),
        "omissions": omissions and omissions._asdict(),
        "words": words,
    }


def _figures(flags: FittedFlags) -> dict[str, Any]:
    choice = flags.choice
    return {
        "correction": choice.rung if choice.correction else NOTHING,
        "cost_of_a_miss": choice.cost,
        "clearing": choice.clearing and choice.clearing._asdict(),
        "raising": choice.raising and choice.raising._asdict(),
        "read_again": flags.read_again,
        "left_out": flags.left_out,
    }


def _of_flags(flags: FittedFlags) -> list[str]:
    words = _of_choice(choice := flags.choice)
    if choice.correction and choice.correction.weights and flags.read_again:
        words.append(f"Faithful rows that taught it with the passages you pointed at: {flags.read_again}.")
    if choice.correction and choice.correction.weights and flags.left_out:
        words.append(
            f"Rows that taught only the threshold, as their evidence seems to have been missed or cut: "
            f"{len(flags.left_out)}. Point at their passages on the review page; the report names them."
        )
    return words


def _of_choice(choice: Choice) -> list[str]:
    same = "The flags were left as they are."
    if choice.obstacle:
        return [f"{same} {choice.obstacle}"]
    if not (choice.clearing and choice.raising):
        return [f"{same} No correction was clearly better than none on notes that it had not learnt from."]
    best = "the simplest that predicted your verdicts well on notes that it had not learnt from"
    opening = (
        f"Fitted {_RUNGS[choice.rung]}, {best}."
        if choice.correction
        else f"{same} The best correction, {_RUNGS[choice.rung]}, did not gain enough."
    )
    return [
        f"{opening} A missed error counts as {choice.cost:.1f} false alarms.",
        _of_trial(choice.clearing, "clear"),
        _of_trial(choice.raising, "raise"),
    ]


def _of_trial(trial: Trial, verb: str) -> str:
    return (
        f"It {'may' if trial.is_kept else 'may not'} {verb} flags: on held-out notes it did so for "
        f"{trial.faithful} faithful and {trial.false} false statements."
    )


def _of_omissions(fitted: OmissionShift) -> str:
    expected = f"where the checker expected {fitted.expected:.0f}"
    counts = f"You confirmed {fitted.confirmed} of {fitted.judged} omissions, {expected}."
    if not fitted.shift:
        return f"{counts} That may be chance, so omissions are reported as before."
    effect = (
        "fewer will be reported" if fitted.shift < 0 else "more will be reported, of a kind not yet judged"
    )
    return f"{counts} Their log-odds now shift by {fitted.shift:+.2f}, so {effect}."
