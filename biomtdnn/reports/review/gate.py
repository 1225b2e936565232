"""Holds a review to the least faithfulness and coverage that a CI job will accept."""

from dataclasses import dataclass
from typing import Any

from biomtdnn.errors import BiomtdnnError

_ROUNDING = 1e-9  # a mean of shares may fall this far short of the same number as it is typed


class GateFailed(BiomtdnnError):
    """A review has written all of its files, and does not meet a minimum."""

    status = 3


@dataclass(frozen=True)
class Gate:
    """The least means over all summaries, each None if it is not asked for."""

    faithfulness: float | None
    coverage: float | None

    def __post_init__(self) -> None:
        for name, least in vars(self).items():
            if least is not None and not 0 <= least <= 1:
                raise BiomtdnnError(f"--min-{name} is a share from 0 to 1, not {least}.")

    def outcome(self, report: dict[str, Any]) -> dict[str, Any]:
        """Give the report's `gate`, with each reason to fail, if any minimum is asked for."""
        minimums = {name: least for name, least in vars(self).items() if least is not None}
        if not minimums:
            return {}
        failures = [
            f"The mean {name} is {report[name]:.6g}, below the minimum of {least:g}."
            for name, least in minimums.items()
            if report[name] is not None and report[name] < least - _ROUNDING
        ]
        counts = {
            "could not be checked": report["rows_not_checked"],
            "fail as a whole, as an empty summary does": report["rows_with_problem"],
        }
        if self.coverage is not None and not any(counts.values()):
            counts["have no coverage"] = report["rows"] - report["rows_with_coverage"]
        failures += [f"{count:,} of {report['rows']:,} rows {why}." for why, count in counts.items() if count]
        asked = {f"min_{name}": least for name, least in minimums.items()}
        return {"gate": asked | {"passed": not failures, "failures": failures}}
