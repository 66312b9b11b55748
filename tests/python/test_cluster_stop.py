"""A sweep that ends early stops its work on the Dask workers."""

import _thread
import logging
import signal
import threading
import time
from contextlib import suppress

import psutil
import pytest
from distributed import Client, LocalCluster

import npusim

# With 32 of these in a task, no task ends by itself before the test gives up.
SLOW = [{"view": "uint8[60000,60000].t()"}] * 8192
PATIENCE_S = 60


def simulators():
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.name() == "npusim-worker":
                found.append(child)
    return found


def comes_true(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (outcome := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return outcome


@pytest.fixture(params=[True, False], ids=["processes", "threads"])
def client(request):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=request.param,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
def test_an_exception_stops_the_simulators_and_leaves_the_cluster_usable(client, error):
    running = []
    stopped = threading.Event()

    def interrupt():
        comes_true(lambda: len(simulators()) == 2)
        running.extend(simulators())
        _thread.interrupt_main()
        # Python drops an exception that strikes inside a destructor. A user would press again.
        while not stopped.wait(PATIENCE_S):
            _thread.interrupt_main()

    def raise_error(*_):
        raise error

    before = signal.signal(signal.SIGINT, raise_error)
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(error):
            npusim.sweep(SLOW, {"ub.kib": [96]}, timing_only=True, client=client)
    finally:
        stopped.set()
        signal.signal(signal.SIGINT, before)
    assert len(running) == 2
    assert comes_true(lambda: not simulators())
    small = ("int8[4,4].t()", {"ub.kib": [96]})
    assert npusim.sweep(*small, client=client) == npusim.sweep(*small)
