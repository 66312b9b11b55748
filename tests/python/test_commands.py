"""plan, run and compare: rows, options, errors, Ctrl-C and threads."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest

import npusim

HEADS = "float16[2,48,4,32].permute(0,2,1,3)"
CASE = {"name": "turned", "dtype": "float32", "shape": [40, 30], "strides": [1, 40]}


def command(*words):
    return subprocess.run([sys.executable, "-m", "npusim", *words], capture_output=True, text=True)


def test_plan_gives_steps():
    (row,) = npusim.plan(HEADS)
    assert row["steps"] == [{"op": "Transpose", "input": [2, 48, 4, 32], "perm": [0, 2, 1, 3]}]
    assert npusim.plan(HEADS, planner="as-strided")[0]["steps"][0]["op"] == "AsStrided"


def test_run_gives_the_rows_of_the_command():
    rows = npusim.run(HEADS, chip="910b4", set={"vector.cores": 4}, l2="warm", transfers=True)
    words = ["--chip", "910b4", "--set", "vector.cores=4", "--l2", "warm", "--transfers", "--json"]
    assert rows == [json.loads(command("run", HEADS, *words).stdout)]
    assert rows[0]["verified"] is True
    assert rows != npusim.run(HEADS)


def step_reading(view):
    entry = {"op": "Neg", "in": [view], "out": "x", "line": "m.py:3", "module": "net"}
    return {"tensors": {"x": "float16[64,64]"}, "sequence": [{"repeat": 2, "sequence": [entry]}]}


def test_diff_sets_two_steps_side_by_side_by_line(tmp_path):
    before, after = step_reading("x.t()"), step_reading("x")
    line, total = npusim.diff(before, after, timing_only=True, html=tmp_path / "change.html")
    old, new = npusim.run([before, after], timing_only=True)
    assert (line["old_line"], line["new_line"], line["modules"]) == ("m.py:3", "m.py:3", ["net"])
    assert (line["old_copy_us"], line["new_copy_us"]) == (pytest.approx(old["copy_us"]), 0)
    assert total["change_us"] == pytest.approx(new["device_us"] - old["device_us"])
    assert "m.py:3" in (tmp_path / "change.html").read_text()
    with pytest.raises(npusim.InputError, match="no tensor so far has the name 'y'"):
        npusim.diff(before, step_reading("y"))


def test_a_sequence_refuses_ambiguous_type_names():
    with pytest.raises(npusim.InputError, match=r"sequence\[0\], in: 'float' is ambiguous"):
        npusim.run({"sequence": [{"op": "Neg", "in": ["float[4]"]}]})


def test_command_keeps_the_exit_status():
    assert command("--version").stdout.split() == ["npusim", npusim.__version__]
    assert command("run", "float17[2]").returncode == 2


def test_workloads_come_in_every_form(tmp_path):
    npusim.Workload([CASE]).save(tmp_path / "cases.jsonl")
    with_numpy = {**CASE, "dtype": np.float32, "shape": np.array([40, 30]), "count": np.int64(1)}
    rows = npusim.plan(CASE)
    assert npusim.plan(tmp_path / "cases.jsonl") == npusim.plan([with_numpy]) == rows
    assert [row["name"] for row in npusim.plan(iter([HEADS, CASE]))] == [HEADS, "turned"]
    assert npusim.plan(pd.DataFrame([CASE, {**CASE, "offset": 1}]).to_dict("records"))[:1] == rows
    assert "bert_base" in npusim.builtin_workloads()
    assert len(npusim.plan("bert_base", case="*/clone#[12]")) == 2


def test_compare_loads_into_pandas_and_writes_its_report(tmp_path):
    rows = npusim.compare([HEADS, CASE], ["cann", "fused"], html=tmp_path / "report.html")
    frame = pd.DataFrame(rows)
    views = frame[frame.kind == "view"].groupby("planner").device_us.sum()
    totals = frame[frame.kind == "total"].set_index("planner").device_us
    assert totals.to_dict() == pytest.approx(views.to_dict(), abs=1e-3)
    assert set(totals.index) == {"cann", "fused"}
    assert "turned" in (tmp_path / "report.html").read_text()


def test_compare_gives_the_range_of_its_draws():
    frame = pd.DataFrame(npusim.compare([CASE], ["cann", "fused"], draws=3))
    runs = frame[frame.kind.isin(["total", "draw"])].pivot(index="draw", columns="planner")
    speedups = runs.device_us.cann / runs.device_us.fused
    assert speedups.nunique() == 4
    assert runs.speedup_least.fused[0] == speedups.min()
    assert runs.speedup_most.fused[0] == speedups.max()


@pytest.mark.parametrize("draws", [0, -1, 1.5, True, "many", 10**30])
def test_a_bad_number_of_draws_is_refused(draws):
    with pytest.raises(npusim.InputError, match="from 1 to 1000"):
        npusim.compare([CASE], draws=draws)


@pytest.mark.parametrize("call", [npusim.plan, npusim.run, npusim.compare])
def test_bad_case_raises_and_keeps_the_other_rows(call):
    workload = [{**CASE, "storage": 5}, CASE]
    with pytest.raises(npusim.InputError, match=r"line 1: .*storage") as caught:
        call(workload)
    assert {"ok", "error"} <= {row["status"] for row in caught.value.rows}
    assert pickle.loads(pickle.dumps(caught.value)).rows == call(workload, keep_going=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"chip": "920z"}, "920z"),
        ({"planner": "fuzed"}, "did you mean 'fused'"),
        ({"set": {"vector.core": 2}}, "vector.cores"),
        ({"jobs": 0}, "jobs"),
        ({"case": "other"}, "other"),
    ],
)
def test_bad_options_raise(options, cause):
    with pytest.raises(ValueError, match=cause):
        npusim.run(CASE, **options)


def test_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="timing_only"):
        npusim.run(CASE, timing=True)


def test_wrong_bytes_raise(tmp_path):
    np.save(tmp_path / "zeros.npy", np.zeros((40, 30), "float32"))
    with pytest.raises(npusim.SimulationError) as caught:
        npusim.run([{**CASE, "shape": 1}, {**CASE, "expect": tmp_path / "zeros.npy"}])
    assert [row["status"] for row in caught.value.rows] == ["error", "mismatch"]


def test_a_misspelt_key_raises():
    with pytest.raises(npusim.InputError, match="did you mean 'offset'"):
        npusim.plan({**CASE, "ofset": 1})


def test_assumptions_are_warnings_at_the_callers_line(tmp_path):
    operands = {"Input Dims": [[4, 8]], "Input Strides": [[1, 4]], "Input type": ["float"]}
    event = {"ph": "X", "cat": "cpu_op", "name": "aten::clone", "ts": 0, "dur": 1, "args": operands}
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [event]}))
    with pytest.warns(UserWarning, match="assumed") as caught:
        npusim.plan(tmp_path / "trace.json")
    assert caught[0].filename == __file__


def test_threads_get_the_results_of_one_thread():
    def work(n):
        view = f"int16[{n},70].t()"
        return npusim.run(view), npusim.plan(view, planner="best")

    sizes = range(30, 38)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, sizes)) == [work(n) for n in sizes]


INTERRUPTED = """
import signal
import npusim
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
print(flush=True)
try:
    npusim.run(["uint8[30000,30000].t()"] * 10000, timing_only=True, jobs=1)
except KeyboardInterrupt:
    print(npusim.run("int8[4,4].t()")[0]["status"])
"""


def test_ctrl_c_stops_the_workers_and_leaves_the_package_usable():
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            while not (workers := psutil.Process(child.pid).children()):
                assert child.poll() is None
                time.sleep(0.01)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0] == b"ok\n"
            assert not workers[0].is_running()
        finally:
            child.kill()


# The first runs in a worker, and the second in the calling process.
@pytest.mark.parametrize(
    "call",
    [
        "run('llama3_8b_prefill_step', timing_only=True)",
        "plan('uint8[90000,90000].t()', planner='best')",
    ],
)
def test_one_long_case_shows_the_time_left_and_stops_on_ctrl_c(call):
    program = f"""
import signal, npusim
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    npusim.{call}
except KeyboardInterrupt:
    print(npusim.run("int8[4,4].t()")[0]["status"])
"""
    terminal, childs_end = os.openpty()
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=childs_end) as child:
        os.close(childs_end)
        try:
            shown = b""
            while not re.search(rb"\] \d+%, about .* left", shown):
                shown += os.read(terminal, 4096)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0] == b"ok\n"
        finally:
            child.kill()
            os.close(terminal)


def test_every_condition_is_a_keyword_and_a_field_of_the_row() -> None:
    (plain,) = npusim.run(HEADS, timing_only=True)
    for key, kind in npusim._native.conditions.items():
        value = False if kind == "cores" else plain[key]
        assert npusim.run(HEADS, timing_only=True, **{key: value}) == [plain]
