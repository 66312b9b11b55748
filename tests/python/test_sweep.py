"""Sweeps: local, resumed, sharded, and on a Dask scheduler with two workers on loopback."""

import logging
import os
import signal
from functools import partial

import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import npusim

VIEWS = [f"float16[{n},96].t()" for n in (100, 300, 500)] + ["int8[64,300][:, 7:200]"]
VARY = {"vector.cores": [0, 2, 8], "ub.kib": range(96, 193, 96), "planner": ["cann", "fused"]}


@pytest.fixture(scope="module")
def local():
    return npusim.sweep(VIEWS, VARY)


def test_rows_hold_the_point_and_its_result(local):
    frame = pd.DataFrame(local)
    assert len(frame) == 4 * 3 * 2 * 2
    assert frame[frame["vector.cores"] == 0].error.str.contains("vector.cores").all()
    point = frame.query("`vector.cores` == 2 and `ub.kib` == 96 and planner == 'fused'")
    alone = npusim.run(VIEWS, planner="fused", set={"vector.cores": 2, "ub.kib": 96})
    assert list(point.cycles) == [row["cycles"] for row in alone]


def test_shards_add_up_to_the_whole(local):
    for index in range(3):
        assert npusim.sweep(VIEWS, VARY, shard=(index, 3)) == local[index::3]
    with pytest.raises(npusim.InputError, match="shard"):
        npusim.sweep(VIEWS, VARY, shard=(0, 0))


def test_resumes_from_a_torn_file_and_refuses_another_workloads(local, tmp_path):
    out = tmp_path / "rows.jsonl"
    npusim.sweep(VIEWS, VARY, out=out, shard=(1, 2))
    out.write_bytes(out.read_bytes()[:-20])
    assert npusim.sweep(VIEWS, VARY, out=out, html=tmp_path / "sweep.html") == local
    assert "vector.cores" in (tmp_path / "sweep.html").read_text()
    with pytest.raises(npusim.InputError, match="workload"):
        npusim.sweep(VIEWS[:1], VARY, out=out)


def test_csv_rows_have_the_same_values(local, tmp_path):
    rows = npusim.sweep(VIEWS, VARY, out=tmp_path / "rows.csv")
    for key in ("name", "status", "vector.cores", "planner", "verified", "device_us"):
        assert [row[key] for row in rows] == [row[key] for row in local]


def test_dask_gives_the_local_rows_though_a_worker_is_killed(local):
    # Defined here so that it is pickled by value: the workers cannot import this file.
    class KillAtFifthTask(WorkerPlugin):
        def setup(self, worker):
            self.left = 5 if worker.name == 0 else -1

        def transition(self, key, start, finish, **_):
            self.left -= finish == "executing"
            if self.left == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        for nanny in cluster.workers.values():
            nanny.auto_restart = False
        victim = cluster.workers[0].pid
        client.register_plugin(KillAtFifthTask())
        assert npusim.sweep(VIEWS, VARY, client=client) == local
        assert victim not in client.run(os.getpid).values()


def test_dask_workers_read_the_callers_files(tmp_path, monkeypatch):
    for folder, preset in [("theirs", "310p3"), ("ours", "910b4")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "c.toml").write_text(f'extends = "{preset}"\nname = "{folder}"')
    case = {"view": "int8[8,8].t()", "chip": "c.toml"}
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        client.run(os.chdir, tmp_path / "theirs")
        monkeypatch.chdir(tmp_path / "ours")
        (row,) = npusim.sweep(case, {"l2": ["cold"]}, client=client)
    assert row["chip"].startswith("ours@")


def test_draws_are_the_same_on_dask_and_in_csv(tmp_path):
    vary = {"planner": ["cann", "fused"]}
    rows = npusim.sweep(VIEWS[0], vary, draws=2)
    assert [row["draw"] for row in rows] == [0, 0, 1, 1, 2, 2]
    assert len({row["cycles"] for row in rows}) == 6
    saved = npusim.sweep(VIEWS[0], vary, draws=2, out=tmp_path / "rows.csv")
    for key in ("draw", "cycles"):
        assert [row[key] for row in saved] == [row[key] for row in rows]
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        assert npusim.sweep(VIEWS[0], vary, draws=2, client=client) == rows


def test_no_output_replaces_an_input(tmp_path):
    chip, cases = tmp_path / "c.toml", tmp_path / "w.jsonl"
    chip.write_text('extends = "910b4"')
    cases.write_text('{"view": "int8[8,8].t()"}')
    for call in [
        lambda: npusim.sweep(cases, {"chip": [chip]}, html=chip),
        lambda: npusim.sweep(cases, {"l2": ["cold"]}, out=cases),
        lambda: npusim.compare({"view": "int8[4]", "chip": chip}, html=chip),
    ]:
        with pytest.raises(npusim.InputError, match="same file"):
            call()
    assert chip.read_text() == 'extends = "910b4"'
    assert cases.read_text() == '{"view": "int8[8,8].t()"}'


STEP = {
    "name": "step",
    "tensors": {"x": "float16[64,96]"},
    "sequence": [{"out": "t", "copy": "x.t()"}, {"out": "y", "op": "Mul", "in": ["t", "t"]}],
}
LINE = ("l2.line_bytes", "dma.outstanding_requests")


def test_gains_need_no_script(tmp_path):
    out, cost = tmp_path / "rows.csv", {LINE: {(256, 128): 2}, "clock_mhz": {900: -1}}
    vary = {LINE: [(256, 128)], "clock_mhz": [900, 1800]}
    rows = npusim.sweep(["espcn_x3", VIEWS], vary, one_at_a_time=True, cost=cost, out=out)
    frame = pd.DataFrame(rows).fillna({"change": "base"})
    times = (frame.device_us * frame["count"]).groupby([frame.change, frame.model]).sum()
    ratios = times["clock_mhz=900"] / times["base"]
    assert list(ratios.index) == ["espcn_x3", "workload 2"]
    gains = pd.DataFrame(rows.gains).query("change == 'clock_mhz=900' and measure == 'copies'")
    assert list(gains.gain) == pytest.approx([1 - ratios.prod() ** 0.5, *(1 - ratios)])
    assert list(gains.cost) == [-1] * 3
    assert "Pareto front" in rows.summary
    assert npusim.report(out, cost=cost) == npusim.Report(rows.summary, rows.gains)
    with pytest.raises(npusim.InputError, match="--cost names"):
        npusim.report(out, cost={"ub.kib": {96: 1}})


def test_every_design_runs_and_resumes_on_dask_with_sequences_and_draws(tmp_path):
    designs = [
        {"vary": {"ub.kib": [96, 192]}},
        {"vary": {LINE: ["256+128"], "planner": ["fused"]}, "one_at_a_time": True},
        {"towards": "910b3"},
    ]
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        for number, design in enumerate(designs):
            sweep = partial(npusim.sweep, [[STEP], VIEWS[0]], draws=2, **design)
            local, out = sweep(), tmp_path / f"{number}.jsonl"
            assert sweep(client=client, out=out, shard=(1, 2)) == local[1::2]
            resumed = sweep(client=client, out=out)
            assert resumed == local
            assert resumed.gains == local.gains
            assert {row["measure"] for row in local.gains} == {"step", "copies", "total"}
