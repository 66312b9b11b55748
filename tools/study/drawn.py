"""A figure under the nominal constants, and under each draw."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean

DRAWS = 8

# As in npusim's own reports.
TIE = 0.005


@dataclass(frozen=True)
class Drawn:
    values: tuple[float, ...]  # the nominal one first

    @property
    def nominal(self) -> float:
        return self.values[0]

    def map(self, change: Callable[[float], float]) -> "Drawn":
        return Drawn(tuple(map(change, self.values)))

    def scaled_to(self, nominal: float) -> "Drawn":
        return self.map(lambda value: nominal * value / self.nominal)

    def text(self, show: Callable[[float], str], unit: str) -> str:
        """Such as "12% (11 to 14)"."""
        nominal, least, most = map(show, (self.nominal, min(self.values), max(self.values)))
        return f"{nominal}{unit}" + ("" if least == most else f" ({least} to {most})")

    def percent(self) -> str:
        digits = 0 if abs(self.nominal) >= 0.0995 else 1
        return self.text(lambda value: f"{100 * value:z.{digits}f}", "%")

    def times(self) -> str:
        digits = 2 if self.nominal < 2 else 1 if self.nominal < 20 else 0
        return self.text(lambda value: f"{value:.{digits}f}", "x")

    def saved(self) -> str:
        """Of a time over the one that it is set against."""
        return self.map(lambda ratio: 1 - ratio).percent()

    def answer(self) -> str:
        """Whether this ratio is above 1, if the draws agree."""
        if min(self.values) > 1 + TIE:
            return "yes"
        return "no" if max(self.values) <= 1 + TIE else "unsure"


def within_draws(figures: Iterable[Drawn], combine: Callable[[tuple[float, ...]], float]) -> Drawn:
    return Drawn(tuple(map(combine, zip(*(figure.values for figure in figures), strict=True))))


def geometric(figures: Iterable[Drawn]) -> Drawn:
    return within_draws(figures, geometric_mean)
