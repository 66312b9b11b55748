"""Every figure of the study, for one chip."""

from study.contest import Contest, Figure, compare, drawn, over_cann, side_by_side
from study.drawn import Drawn, geometric
from study.launches import drawn_runs
from study.simulator import Simulator
from study.steps import Chip

PLANNERS = ["cann", "as-strided", "tuned", "fused"]
RULES = {"cann-no-64-rule": "64-element rule", "cann-no-bool-detour": "bool detour"}

# No built-in model has a view of the white list. These are its first two with a seventieth of their
# channels, which takes them off the list. The third gets the same plan without it.
WHITE_LISTED = [
    {
        "name": "240",
        "view": "float16[4,7,480,480][:,:4].view(4,4,240,2,240,2).permute(0,1,3,5,2,4)",
    },
    {
        "name": "120",
        "view": "float16[4,9,240,240][:,:8].view(4,8,120,2,120,2).permute(0,1,3,5,2,4)",
    },
]


class Findings:
    def __init__(self, npusim: Simulator, chip: Chip, models: list[str]) -> None:
        self.chip = chip
        self.contest = Contest(npusim, chip, models, PLANNERS)
        self.models = self.contest.models
        for planner in RULES:
            self.contest.add(planner, self.contest.planned_otherwise(planner))
        listed = compare(npusim, chip, WHITE_LISTED, ["as-strided", "cann"])
        with_list = over_cann("as-strided", "device_us")
        self.without_white_list = geometric(
            drawn(draws, with_list).map(lambda ratio: 1 / ratio) for draws in listed.values()
        )

    def each(self, figure: Figure) -> dict[str, Drawn]:
        return {model: self.contest.ratio(model, figure) for model in self.models}

    def share(self, planner: str = "cann") -> dict[str, Drawn]:
        """Of the step as it is with cann."""
        return self.each(
            lambda sides: float(sides[planner]["copy_us"] / sides["cann"]["device_us"])
        )

    def over_bound(self) -> dict[str, Drawn]:
        return self.each(lambda it: float(it["cann"]["copy_us"] / it["cann"]["copy_bound_us"]))

    def copies(self, planner: str) -> dict[str, Drawn]:
        return self.each(over_cann(planner, "copy_us"))

    def step(self, planner: str) -> dict[str, Drawn]:
        return self.each(over_cann(planner, "device_us"))

    def with_host(self, planner: str) -> dict[str, Drawn]:
        """Without draws: the host's first-time work fills far more of a shortened step."""
        figure = over_cann(planner, "queued_us")
        return {model: drawn([sides], figure) for model, sides in self.contest.whole.items()}

    def without_rule(self, planner: str) -> dict[str, Drawn]:
        figure = over_cann(planner, "copy_us")
        return {model: self.contest.ratio(model, figure) for model in self.contest.runs[planner]}

    def copies_when_compiled(self, planner: str) -> dict[str, Drawn]:
        """In graph mode with warm code, on the shortened steps alone."""
        options = ("--code=warm", "--mode=graph")
        runs = {
            name: drawn_runs(self.contest.npusim, self.chip, self.models, name, *options)
            for name in ("cann", planner)
        }
        figure = over_cann(planner, "copy_us")
        return {model: drawn(side_by_side(runs, model), figure) for model in self.models}
