"""Sweeps, on this machine or on a Dask cluster."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from npusim import _cluster, _native
from npusim._errors import InputError, Row
from npusim._options import FilePath, Options, Value, arguments, words
from npusim._workload import WorkloadLike, read

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    workload: WorkloadLike,
    vary: Mapping[str, Iterable[Value | FilePath]],
    *,
    planner: str | None = None,
    out: FilePath | None = None,
    shard: tuple[int, int] = (0, 1),
    html: FilePath | None = None,
    matmul_operands: bool = False,
    client: Client | None = None,
    **options: Unpack[Options],
) -> list[Row]:
    """Gives a row for each case at each combination of the values in `vary`.

    Its keys are chip parameters, "chip", or conditions such as "planner" and "l2". A point that
    cannot work is a row with a reason, not an exception. Rows go to `out` as they finish, and the
    same call resumes from it. `shard=(i, n)` runs every nth row, and `client` spreads the work over
    a Dask cluster.
    """
    if not 0 <= shard[0] <= shard[1] or shard[1] < 1:
        raise InputError(f"shard is {shard}, but must be (i, n) with i from 0 to n, as in (3, 16)")
    axes = [(key, words(f"vary[{key!r}]", values)) for key, values in vary.items()]
    distribute = None if client is None else partial(_cluster.distribute, client)
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        path = Path(folder, "rows.jsonl") if out is None else Path(out)
        given = arguments(
            options, planner=planner, out=path, html=html, matmul_operands=matmul_operands
        )
        lines = _native.sweep(read(workload), given, axes, *shard, distribute)
    return [json.loads(line) for line in lines.splitlines()]
