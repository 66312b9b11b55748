"""plan, run and compare, as functions that return rows."""

import json
from collections.abc import Iterable
from typing import Unpack

from npusim import _native
from npusim._errors import Row, raise_failures
from npusim._options import FilePath, Options, arguments, words
from npusim._workload import WorkloadLike, read


def _rows(json_lines: bytes, *, keep_going: bool) -> list[Row]:
    rows = [json.loads(line) for line in json_lines.splitlines()]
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
    matmul_operands: bool = False,
    html: FilePath | None = None,
    keep_going: bool = False,
    **options: Unpack[Options],
) -> list[Row]:
    """Gives a row of kind "view" for each case and planner, then one of kind "total" a planner.

    Gains count from the first planner. `html` names a file for the report.
    """
    names = None if planners is None else ",".join(words("planners", planners))
    given = arguments(
        options, planners=names, step_us=step_us, matmul_operands=matmul_operands, html=html
    )
    return _rows(_native.compare(read(workload), given), keep_going=keep_going)
