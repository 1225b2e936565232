"""One step of a regimen, and how it is compared with a claim's."""

from dataclasses import dataclass, field

from biomtdnn.text.values.directions import DrugDirection, Kind
from biomtdnn.text.values.quantities import Quantity

IN_A_DAY = {"day": 1, "hour": 24, "minute": 1440}


@dataclass(eq=False)
class Step:
    """Directions that hold together: a whole regimen, a stage of a taper, or the evening's dose."""

    directions: list[DrugDirection] = field(default_factory=list)
    follows: bool = False  # it comes after the step before it, and is not given beside it
    is_former: bool = False  # it is what a dose was changed from
    implied: list[DrugDirection] = field(default_factory=list)  # "morning and night" is twice a day
    amounts: list[Quantity] = field(default_factory=list)  # as written, and times the number of tablets
    singles: list[Quantity] = field(default_factory=list)  # what one dose may come to
    totals: list[Quantity] = field(default_factory=list)  # what a day's doses may come to

    def of(self, kind: Kind) -> list[DrugDirection]:
        """Return what the step implies of one kind, or else what it says."""
        implied, said = (
            [one for one in some if one.kind == kind] for some in (self.implied, self.directions)
        )
        return implied or said

    @property
    def times_a_day(self) -> Quantity | None:
        """How often it is given, unless it says only "daily"."""
        amounts = (one.amount for one in self.of("frequency"))
        return next((amount for amount in amounts if amount and not amount.is_loose), None)

    @property
    def per(self) -> str | None:
        """What its dose is given per, if it says."""
        return next((one.per for one in self.of("dose")), None)

    def has_dose_of(self, claimed: "Step") -> bool | None:
        """Say whether two steps give the same dose, or return None if they cannot be compared."""
        pairs = [(one, other) for one, other in self._like_amounts(claimed) if _is_comparable(one, other)]
        if any(one.agrees_with(other) for one, other in pairs):
            return True
        return False if pairs and "course" not in (self.per, claimed.per) else None

    def is_same_as(self, claimed: "Step") -> bool:
        stated, wanted = self.times_a_day, claimed.times_a_day
        return bool(self.has_dose_of(claimed)) and not (stated and wanted and not stated.agrees_with(wanted))

    def allows(self, claimed: DrugDirection, within: "Step") -> bool:
        """Say whether this step leaves room for a direction, other than the dose, of a claim's step."""
        stated, amount = self.of(claimed.kind), claimed.amount
        if (
            claimed.kind == "count"
            and self.amounts
            and within.amounts
            and not self.amounts[0].agrees_with(within.amounts[0])
        ):
            return True  # tablets of another strength
        if claimed.kind in ("count", "limit") and amount:
            stated = [one for one in stated if one.amount and one.amount.converted(amount)]
            stated = [one for one in stated if one.per == claimed.per or claimed.kind == "limit"]
        if claimed.kind == "frequency" and amount and self.per == "day" and not self.times_a_day:
            return amount.high >= 1  # "2 g a day" does not say in how many doses
        return not stated or any(one.agrees_with(claimed) for one in stated)

    def _like_amounts(self, claimed: "Step") -> list[tuple[Quantity, Quantity]]:
        """Pair a day's total with a day's total, and one dose with one dose."""
        is_daily = claimed.of("frequency") and not (claimed.times_a_day or claimed.of("time") or claimed.per)
        if "course" in (self.per, claimed.per):
            stated, wanted = self.amounts, claimed.amounts
        elif claimed.per in IN_A_DAY or is_daily:
            stated, wanted = self.totals or self.amounts, claimed.totals
        elif claimed.per != "dose" and not claimed.times_a_day:
            stated, wanted = self.amounts + self.singles, claimed.amounts
        else:
            stated, wanted = (
                (self.singles, claimed.singles) if self.singles else (self.totals, claimed.totals)
            )
        return [(one, other) for one in stated for other in wanted]


def _is_comparable(own: Quantity, claimed: Quantity) -> bool:
    if bool(own.dimension) != bool(claimed.dimension):  # a bare "1000" may be 1 g, and "50" 0.05 mg
        measured = own if own.dimension else claimed
        return measured.low >= 5 and " per " not in (measured.dimension or "")
    return own.converted(claimed) is not None or own.low == claimed.low  # 10 mg is not 10 mg/kg
