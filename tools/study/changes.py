"""Where a planner's difference from cann comes from."""

from collections import defaultdict
from collections.abc import Callable

from study.drawn import DRAWS, Drawn
from study.launches import Runs, is_unmeasured, path_of, paths_of, time_of
from study.simulator import Json

# Names the kind of change from one entry's launches to another's.
Kind = Callable[[list[Json], list[Json]], str]

FEWER, OTHER, SAME = "fewer launches", "another kernel", "the same kernel"


def by_paths(before: list[Json], after: list[Json]) -> str:
    return f"{paths_of(before)} to {paths_of(after)}"


def by_launches(before: list[Json], after: list[Json]) -> str:
    if len(after) < len(before):
        return FEWER
    return SAME if [k["op"] for k in before] == [k["op"] for k in after] else OTHER


def parts(cann: Runs, other: Runs, kind: Kind) -> dict[str, Drawn]:
    """Each kind's share of the change in the geometric mean of the copies, the largest first."""
    found: dict[str, list[float]] = defaultdict(lambda: [0.0] * (DRAWS + 1))
    for model, runs in cann.items():
        for draw, (ours, theirs) in enumerate(zip(runs, other[model], strict=True)):
            for before, after, part in ours.changes_to(theirs):
                found[kind(before, after)][draw] += part
    totals = [sum(draw) for draw in zip(*found.values(), strict=True)]
    return {
        name: Drawn(tuple(part / total for part, total in zip(each, totals, strict=True)))
        for name, each in sorted(found.items(), key=lambda item: -abs(item[1][0]))
    }


def unmeasured_difference(cann: Runs, other: Runs) -> float:
    """Of all gains and losses alike, the share with an unmeasured path on either side."""
    changes = [change for m, runs in cann.items() for change in runs[0].changes_to(other[m][0])]
    resting = sum(abs(part) for a, b, part in changes if any(map(is_unmeasured, a + b)))
    return resting / sum(abs(part) for _, _, part in changes)


def unmeasured_paths(runs: Runs) -> dict[str, float]:
    """The mean share of a model's copies on each, the largest first."""
    shares: dict[str, float] = defaultdict(float)
    for nominal, *_ in runs.values():
        for kernel in filter(is_unmeasured, nominal.copies):
            shares[path_of(kernel)] += time_of([kernel]) / nominal.times["copy_us"] / len(runs)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
