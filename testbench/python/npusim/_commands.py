"""plan, run, compare, diff, sweep and report, as functions that return rows."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from npusim import _cluster, _native
from npusim._errors import InputError, Row, raise_failures
from npusim._options import FilePath, Options, Value, arguments, words
from npusim._workload import WorkloadLike, read, read_several

if TYPE_CHECKING:
    from distributed import Client


def _rows(json_lines: str, *, keep_going: bool) -> list[Row]:
    rows = [json.loads(line) for line in json_lines.split("\n") if line]
    if not keep_going:
        raise_failures(rows)
    return rows


def plan(
    workload: WorkloadLike,
    *,
    planner: str | None = None,
    keep_going: bool = False,
    **options: Unpack[Options],
) -> list[Row]:
    """Gives each case's steps and the rule that chose them. The arguments are those of `run`."""
    given = arguments(options, planner=planner)
    return _rows(_native.plan(read(workload), given), keep_going=keep_going)


def run(
    workload: WorkloadLike,
    *,
    planner: str | None = None,
    dump: FilePath | None = None,
    keep_going: bool = False,
    **options: Unpack[Options],
) -> list[Row]:
    """Simulates and checks each case, and gives one row for each.

    `workload` is a file, a built-in workload's name, a view expression, a case as a dict, or a
    list of dicts and expressions. If a case fails, the rest still run and then an `Error` is
    raised; `keep_going` returns the rows instead.
    """
    given = arguments(options, planner=planner, dump=dump)
    return _rows(_native.run(read(workload), given), keep_going=keep_going)


def compare(
    workload: WorkloadLike,
    planners: str | Iterable[str] | None = None,
    *,
    step_us: float | None = None,
    draws: int | None = None,
    matmul_operands: bool = False,
    html: FilePath | None = None,
    keep_going: bool = False,
    **options: Unpack[Options],
) -> list[Row]:
    """Gives a row of kind "view" for each case and planner, then one of kind "total" a planner.

    Gains count from the first planner. `html` names a file for the report. `draws` repeats it all
    with the uncertain constants drawn from their ranges: those rows then hold ranges, and each
    draw's own follow, of kinds "draw_view" and "draw".
    """
    names = None if planners is None else ",".join(words("planners", planners))
    own = {"planners": names, "step_us": step_us, "draws": draws, "html": html}
    given = arguments(options, matmul_operands=matmul_operands, **own)
    return _rows(_native.compare(read(workload), given), keep_going=keep_going)


def diff(
    before: WorkloadLike,
    after: WorkloadLike,
    *,
    planner: str | None = None,
    html: FilePath | None = None,
    **options: Unpack[Options],
) -> list[Row]:
    """Runs two captures of a model, and sets them side by side by line.

    Gives a row of kind "line" for each, the greatest change first, then one of kind "total".
    """
    given, page = arguments(options, planner=planner), arguments({}, html=html)
    workloads = read(before), read(after)
    old, new = (_native.run(workload, given) for workload in workloads)
    _rows(old + new, keep_going=False)
    return _rows(_native.diff(old, new, page), keep_going=True)


Knob = str | tuple[str, ...]
Setting = Value | FilePath | tuple[Value | FilePath, ...]
Costs = Mapping[Knob, Mapping[Setting, float] | float]


@dataclass(frozen=True)
class Report:
    """The text that `npusim report` prints, and of a sweep the rows that `--gains` writes."""

    summary: str
    gains: list[Row]


class SweepRows(list[Row]):
    """A sweep's rows, with the `summary` and the `gains` of its `Report`."""

    summary: str
    gains: list[Row]


def _joined(name: str, parts: object) -> str:
    return "+".join(words(name, parts))


def _axis(knob: Knob, values: Iterable[Setting]) -> tuple[str, list[str]]:
    key, name = _joined("vary", knob), f"vary[{knob!r}]"
    if "+" in key and isinstance(values, Iterable) and not isinstance(values, str | bytes | Set):
        values = [_joined(name, value) for value in values]
    return key, words(name, values)


def _cost_words(cost: Costs | None) -> list[str] | None:
    spelt = []
    for knob, costs in (cost or {}).items():
        key = _joined("cost", knob)
        if isinstance(costs, Mapping):
            spelt += [f"{key}={_joined('cost', value)}:{it}" for value, it in costs.items()]
        else:
            spelt.append(f"{key}={costs}")
    return spelt or None


def sweep(
    workload: WorkloadLike | Iterable[WorkloadLike],
    vary: Mapping[str, Iterable[Setting]] | Mapping[Knob, Iterable[Setting]] | None = None,
    *,
    one_at_a_time: bool = False,
    towards: FilePath | None = None,
    cost: Costs | None = None,
    cost_unit: str | None = None,
    planner: str | None = None,
    draws: int | None = None,
    out: FilePath | None = None,
    shard: tuple[int, int] = (0, 1),
    html: FilePath | None = None,
    matmul_operands: bool = False,
    client: Client | None = None,
    **options: Unpack[Options],
) -> SweepRows:
    """Gives a row for each case at each combination of the values in `vary`.

    Its keys are chip parameters, "chip", or conditions such as "planner" and "l2"; a tuple of keys
    takes tuples of values, which move together. `one_at_a_time` moves each alone from the base
    chip, and `towards` walks to another chip instead. `workload` may be a list of workloads.

    The result's `gains` are those over the base, and its `summary` is the command's. `cost` gives
    values a cost, as in {"ub.kib": {384: 2.5}}. A point that cannot work is a row with a reason,
    not an exception. Rows go to `out` as they finish, and the same call resumes from it.
    `shard=(i, n)` runs every nth row, and `client` spreads the work over a Dask cluster. `draws`
    repeats every row with the uncertain constants drawn from their ranges; a row's "draw" is 0 for
    the nominal ones.
    """
    if not 0 <= shard[0] <= shard[1] or shard[1] < 1:
        raise InputError(f"shard is {shard}, but must be (i, n) with i from 0 to n, as in (3, 16)")
    axes = [_axis(knob, values) for knob, values in (vary or {}).items()]
    distribute = None if client is None else partial(_cluster.distribute, client)
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        given = arguments(
            options,
            one_at_a_time=one_at_a_time,
            towards=towards,
            cost=_cost_words(cost),
            cost_unit=cost_unit,
            planner=planner,
            draws=draws,
            out=Path(folder, "rows.jsonl") if out is None else Path(out),
            shard=f"{shard[0]}/{shard[1]}",
            html=html,
            matmul_operands=matmul_operands,
        )
        lines, (summary, gains) = _native.sweep(read_several(workload), given, axes, distribute)
    rows = SweepRows(_rows(lines, keep_going=True))
    rows.summary, rows.gains = summary, _rows(gains, keep_going=True)
    return rows


def report(
    file: FilePath,
    *,
    cost: Costs | None = None,
    cost_unit: str | None = None,
    html: FilePath | None = None,
    matmul_operands: bool = False,
) -> Report:
    """Sums up the rows that a sweep or a run saved, without simulating. See `sweep`."""
    own = {"cost": _cost_words(cost), "cost_unit": cost_unit, "html": html}
    given = arguments({}, file=file, matmul_operands=matmul_operands, **own)
    summary, gains = _native.report(given)
    return Report(summary, _rows(gains, keep_going=True))
