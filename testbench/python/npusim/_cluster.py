"""Hands a sweep's jobs to Dask. Listing the jobs and writing the rows stay in C++."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING
from uuid import uuid4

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


@cache
def _build() -> str:
    return f"{_native.__version__} (build {_native.build_hash([PROGRAM])})"


def simulate(build: str, jobs: list[bytes]) -> list[bytes]:
    """Runs on a Dask worker."""
    from distributed import Reschedule, Status, get_worker

    if build != _build():
        raise Error(f"a Dask worker has npusim {_build()}, and the sweep {build}")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    # Dask cannot stop a task that has begun. It only marks it, when the client cancels it or dies.
    def stop_if_unwanted() -> None:
        if task.state == "cancelled" or worker.status in (Status.closing, Status.closed):
            raise Reschedule  # no failure: if the task is wanted after all, it runs again

    return _native.run_jobs(jobs, [PROGRAM], stop_if_unwanted)


def distribute(
    client: Client, count: int, job_at: Callable[[int], bytes], take: Callable[[int, bytes], None]
) -> None:
    """Runs jobs 0 to count - 1, and gives each result to `take` as it arrives."""
    from distributed import Future, as_completed

    size = max(1, min(_MOST_JOBS_A_TASK, count // _LEAST_TASKS))
    starts = iter(range(0, count, size))
    in_flight: dict[str, int] = {}
    finished = as_completed(loop=client.loop)

    def submit(tasks: int) -> None:
        for start in islice(starts, tasks):
            jobs = [job_at(index) for index in range(start, min(start + size, count))]
            # Noted first, so that a task is cancelled even if Ctrl-C comes while it is submitted.
            key = f"simulate-{uuid4()}"
            in_flight[key] = start
            finished.add(client.submit(simulate, _build(), jobs, key=key))

    try:
        submit(_MOST_TASKS_IN_FLIGHT)
        for future in finished:
            for index, result in enumerate(future.result(), in_flight.pop(future.key)):
                take(index, result)
            submit(1)
    finally:
        client.cancel([Future(key, client) for key in in_flight])
