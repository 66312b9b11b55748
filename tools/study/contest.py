"""Planners side by side on one chip: figures from whole steps, and their ranges."""

from collections import defaultdict
from collections.abc import Callable

from study.drawn import Drawn
from study.simulator import Json, Simulator
from study.steps import Chip, shortened

DRAWS = 8

# The rows of one case in one draw, by planner.
Sides = dict[str, Json]
Figure = Callable[[Sides], float]


def compare(
    npusim: Simulator, chip: Chip, cases: list[Json], planners: list[str], draws: int = DRAWS
) -> dict[str, list[Sides]]:
    """For each case, the nominal rows and those of each draw."""
    options = [f"--planner={','.join(planners)}", *([f"--draws={draws}"] if draws else [])]
    found: dict[str, list[Sides]] = defaultdict(lambda: [{} for _ in range(draws + 1)])
    for row in npusim.rows("compare", cases, *chip.options, *options):
        if row["kind"] in ("view", "draw_view"):
            found[row["name"]][row["draw"]][row["planner"]] = row
    return dict(found)


def drawn(draws: list[Sides], figure: Figure) -> Drawn:
    return Drawn(tuple(map(figure, draws)))


def over_cann(planner: str, field: str) -> Figure:
    return lambda sides: float(sides[planner][field] / sides["cann"][field])


class Contest:
    """Draws on whole steps would take hours, so they run on shortened ones."""

    def __init__(self, npusim: Simulator, chip: Chip, models: list[str], planners: list[str]):
        self.npusim, self.chip = npusim, chip
        self.whole = compare(npusim, chip, chip.steps(models), planners, draws=0)
        self.models = list(self.whole)
        self.short = compare(npusim, chip, list(map(shortened, chip.steps(self.models))), planners)

    def add(self, planner: str) -> list[str]:
        """Runs a variant of cann on the steps that it plans otherwise, and names those."""
        steps = self.chip.steps(self.models)
        short = list(map(shortened, steps))
        usual, varied = (
            self.npusim.rows("plan", short, *self.chip.options, f"--planner={name}")
            for name in ("cann", planner)
        )
        changed = [
            a["name"] for a, b in zip(usual, varied, strict=True) if a["steps"] != b["steps"]
        ]
        for known, cases, draws in ((self.whole, steps, 0), (self.short, short, DRAWS)):
            chosen = [case for case in cases if case["name"] in changed]
            for model, rows in compare(self.npusim, self.chip, chosen, [planner], draws).items():
                for sides, more in zip(known[model], rows, strict=True):
                    sides.update(more)
        return changed

    def ratio(self, model: str, figure: Figure) -> Drawn:
        """The whole step's, moved by the factor by which each draw moves the short one's."""
        short = drawn(self.short[model], figure)
        return short.map(lambda value: figure(self.whole[model][0]) * value / short.nominal)

    def part(self, model: str, figure: Figure) -> Drawn:
        """The same for a figure that may be 0, which moves by the difference."""
        short = drawn(self.short[model], figure)
        return short.map(lambda value: figure(self.whole[model][0]) + value - short.nominal)
