"""Shortened steps, launch by launch, with the nominal constants and in each draw."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log

from study.drawn import DRAWS
from study.simulator import Json, Simulator
from study.steps import Chip, shortened, weight_of


def time_of(kernels: list[Json]) -> float:
    return float(sum(kernel["us"] * weight_of(kernel) for kernel in kernels))


def path_of(kernel: Json) -> str:
    """Such as "Transpose (small tiles)"."""
    return f"{kernel['op']} ({kernel['strategy'].split(': ')[-1]})"


def paths_of(kernels: list[Json]) -> str:
    return " + ".join(Counter(map(path_of, kernels)))


def is_unmeasured(kernel: Json) -> bool:
    return bool(kernel["evidence"] == "unmeasured")


class Run:
    """One run of a shortened step, in which each launch counts for all that it stands for."""

    def __init__(self, kernels: list[Json]) -> None:
        self.copies = [kernel for kernel in kernels if kernel["role"] == "copy"]
        # Under the names that `compare` gives them.
        self.times = {"device_us": time_of(kernels), "copy_us": time_of(self.copies)}

    def copies_by_entry(self) -> dict[str, list[Json]]:
        entries = defaultdict(list)
        for kernel in self.copies:
            entries[kernel["module"]].append(kernel)
        return entries

    def changes_to(self, other: "Run") -> Iterator[tuple[list[Json], list[Json], float]]:
        """Each entry's launches in both runs, and its part of the logarithm of the speed-up.

        Over the models these parts add up as the geometric mean does, so a model whose copies take
        thirty times as long weighs no more here than there.
        """
        before_us, after_us = self.times["copy_us"], other.times["copy_us"]
        same = before_us == after_us
        per_us = 1 / before_us if same else log(before_us / after_us) / (before_us - after_us)
        theirs = other.copies_by_entry()
        for entry, before in self.copies_by_entry().items():
            yield before, theirs[entry], (time_of(before) - time_of(theirs[entry])) * per_us


# For each model, the nominal run and then the draws.
Runs = dict[str, list[Run]]


def drawn_runs(
    npusim: Simulator, chip: Chip, models: list[str], planner: str, *options: str
) -> Runs:
    steps = list(map(shortened, chip.steps(models)))
    rows = npusim.rows(
        "sweep", steps, *chip.options, f"--vary=planner={planner}", f"--draws={DRAWS}", *options
    )
    runs: Runs = {model: [] for model in models}
    for row in sorted(rows, key=lambda row: row["draw"]):
        runs[row["name"]].append(Run(row["kernels"]))
    return runs
