"""Planners side by side on one chip: figures from whole steps, and their ranges."""

from collections import defaultdict
from collections.abc import Callable

from study.drawn import DRAWS, Drawn
from study.launches import Runs, drawn_runs
from study.simulator import Json, Simulator
from study.steps import Chip, shortened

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


def side_by_side(runs: dict[str, Runs], model: str) -> list[Sides]:
    return [
        {planner: each[model][draw].times for planner, each in runs.items() if model in each}
        for draw in range(DRAWS + 1)
    ]


class Contest:
    """Draws on whole steps would take hours, so they run on shortened ones."""

    def __init__(self, npusim: Simulator, chip: Chip, models: list[str], planners: list[str]):
        self.npusim, self.chip = npusim, chip
        self.whole: dict[str, Sides] = defaultdict(dict)
        self.runs: dict[str, Runs] = {}
        for planner in planners:
            self.add(planner, models)
        self.models = list(self.whole)
        self.short_steps = list(map(shortened, chip.steps(self.models)))
        self.bounds = compare(npusim, chip, self.short_steps, ["cann"])

    def add(self, planner: str, models: list[str]) -> None:
        """Runs those of these models that the chip can run."""
        rows = compare(self.npusim, self.chip, self.chip.steps(models), [planner], draws=0)
        for model, (sides,) in rows.items():
            self.whole[model] |= sides
        self.runs[planner] = drawn_runs(self.npusim, self.chip, list(rows), planner)

    def planned_otherwise(self, planner: str) -> list[str]:
        usual, varied = (
            self.npusim.rows("plan", self.short_steps, *self.chip.options, f"--planner={name}")
            for name in ("cann", planner)
        )
        return [a["name"] for a, b in zip(usual, varied, strict=True) if a["steps"] != b["steps"]]

    def ratio(self, model: str, figure: Figure) -> Drawn:
        """The whole step's, moved by the factor by which each draw moves the short one's."""
        short = side_by_side(self.runs, model)
        for sides, bounded in zip(short, self.bounds[model], strict=True):
            sides["cann"] = bounded["cann"] | sides["cann"]
        return drawn(short, figure).scaled_to(figure(self.whole[model]))
