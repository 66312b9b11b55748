"""What the copies of each step are made of, launch by launch, from its shortened form."""

from collections import Counter, defaultdict

from study.simulator import Json, Simulator
from study.steps import Chip, shortened, weight_of


def time_of(kernels: list[Json]) -> float:
    return float(sum(kernel["us"] * weight_of(kernel) for kernel in kernels))


def path_of(kernel: Json) -> str:
    """Such as "Transpose (small tiles)"."""
    return f"{kernel['op']} ({kernel['strategy'].split(': ')[-1]})"


class Launches:
    """Shares are the mean over the models, so that none weighs more for being large."""

    def __init__(
        self, npusim: Simulator, chip: Chip, models: list[str], planner: str, *options: str
    ) -> None:
        steps = list(map(shortened, chip.steps(models)))
        rows = npusim.rows("run", steps, *chip.options, f"--planner={planner}", *options)
        self.step_us = {row["name"]: time_of(row["kernels"]) for row in rows}
        self.copies = {r["name"]: [k for k in r["kernels"] if k["role"] == "copy"] for r in rows}

    def copy_us(self, model: str) -> float:
        return time_of(self.copies[model])

    def by_entry(self, model: str) -> dict[str, list[Json]]:
        entries = defaultdict(list)
        for kernel in self.copies[model]:
            entries[kernel["module"]].append(kernel)
        return entries

    def step_share_by_line(self, model: str) -> dict[str, float]:
        shares: dict[str, float] = defaultdict(float)
        for kernel in self.copies[model]:
            shares[kernel["line"]] += time_of([kernel]) / self.step_us[model]
        return shares

    def unmeasured_paths(self) -> dict[str, float]:
        """The share of the copies' time on each."""
        shares: dict[str, float] = defaultdict(float)
        for model, kernels in self.copies.items():
            for kernel in kernels:
                if kernel["evidence"] == "unmeasured":
                    shares[path_of(kernel)] += time_of([kernel]) / self.copy_us(model)
        return {path: share / len(self.copies) for path, share in shares.items()}

    def savings(self, other: "Launches") -> list[tuple[str, bool, float]]:
        """For each entry: how its launches change, whether one is unmeasured, and the saving."""
        found = []
        for model in self.copies:
            theirs = other.by_entry(model)
            for entry, before in self.by_entry(model).items():
                after = theirs[entry]
                sides = (" + ".join(Counter(map(path_of, side))) for side in (before, after))
                unmeasured = any(kernel["evidence"] == "unmeasured" for kernel in before + after)
                saved = (time_of(before) - time_of(after)) / self.copy_us(model) / len(self.copies)
                found.append((" to ".join(sides), unmeasured, saved))
        return found
