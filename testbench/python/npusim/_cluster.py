"""Hands a sweep's jobs to Dask. Listing the jobs and writing the rows stay in C++."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any

from npusim import _native
from npusim._errors import Error
from npusim._options import PROGRAM

if TYPE_CHECKING:
    from distributed import Client

# A task costs milliseconds to schedule and start, and a small job far less.
_MOST_JOBS_A_TASK = 32
_LEAST_TASKS = 256
# Enough to keep a cluster busy and let it grow, without holding a huge sweep in memory.
_MOST_TASKS_IN_FLIGHT = 4096


def simulate(version: str, jobs: list[bytes]) -> list[bytes]:
    """Runs on a Dask worker."""
    if version != _native.__version__:
        raise Error(f"a Dask worker has npusim {_native.__version__}, and the sweep {version}")
    return _native.run_jobs(jobs, [PROGRAM])


def distribute(
    client: Client, count: int, job_at: Callable[[int], bytes], take: Callable[[int, bytes], None]
) -> None:
    """Runs jobs 0 to count - 1, and gives each result to `take` as it arrives."""
    from distributed import as_completed

    size = max(1, min(_MOST_JOBS_A_TASK, count // _LEAST_TASKS))
    starts = iter(range(0, count, size))
    in_flight: dict[Any, int] = {}
    finished = as_completed(loop=client.loop)

    def submit(tasks: int) -> None:
        for start in islice(starts, tasks):
            jobs = [job_at(index) for index in range(start, min(start + size, count))]
            future = client.submit(simulate, _native.__version__, jobs, pure=False)
            in_flight[future] = start
            finished.add(future)

    try:
        submit(_MOST_TASKS_IN_FLIGHT)
        for future in finished:
            for index, result in enumerate(future.result(), in_flight.pop(future)):
                take(index, result)
            submit(1)
    finally:
        client.cancel(list(in_flight))
