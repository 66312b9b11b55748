"""Reads the program's traces with outside parsers, and checks them against its counters."""

import csv
import gzip
import json
import resource
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from vcd.reader import TokenKind, tokenize

ROOT = Path(__file__).parents[2]
Json = dict[str, Any]
# A core's module in the waveform, and a pipe's name in lower case.
PipeKey = tuple[str, str]

CLOCK_MHZ = 1800
HEADS = "float16[4,96,12,64].permute(0,2,1,3)"
CASES: dict[str, Json] = {
    "transpose": {"dtype": "float16", "op": "Transpose", "input": [512, 1000], "perm": [1, 0]},
    "two_steps": {"dtype": "float32", "shape": [33, 50], "strides": [1, 64], "storage": 3200},
    "summed": {"dtype": "float32", "op": "ReduceSum", "input": [512, 256]},
    "cleaned": {
        "op": "Conv2DBackpropFilter",
        "in": ["float16[4,16,12,12]", "float16[4,32,12,12]"],
        "result": "float32[32,16,3,3]",
    },
    "mixed": {"dtype": "float16", "op": "MatMulBiasRelu", "input": [96, 256], "n": 160},
}


def npusim(*arguments: object, status: int = 0, **more: Any) -> subprocess.CompletedProcess[str]:
    command = [str(part) for part in (ROOT / "build/npusim", *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **more)
    assert done.returncode == status, done.stderr
    return done


def run(cases: list[Json], *options: object, status: int = 0) -> list[Json]:
    done = npusim("run", "-", "--json", *options, status=status, input=json.dumps(cases))
    return [json.loads(line) for line in done.stdout.splitlines()]


def nanoseconds(us: float) -> int:
    return round(us * 1000)


def read_timeline(path: Path) -> list[Json]:
    """The events, each with the names of its group and lane."""
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    events = json.loads(text)["traceEvents"]
    groups = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    return [
        e | {"group": groups[e["pid"]], "lane": lanes[e["tid"]]} for e in events if e["ph"] != "M"
    ]


def check_order_and_nesting(events: list[Json]) -> None:
    times = [event["ts"] for event in events]
    assert times == sorted(times)
    open_ends: dict[int, list[int]] = defaultdict(list)
    arrows = set()
    for event in events:
        start, ends = nanoseconds(event["ts"]), open_ends[event["tid"]]
        if event["ph"] == "X":
            while ends and ends[-1] <= start:
                ends.pop()
            end = start + nanoseconds(event["dur"])
            assert not ends or end <= ends[-1], f"{event} straddles the end of another slice"
            ends.append(end)
        elif event["ph"] in "sf":
            assert any(start <= end for end in ends), f"{event} touches no slice"
            assert (event["id"] in arrows) == (event["ph"] == "f")
            arrows ^= {event["id"]}
    assert not arrows


def read_waveform(path: Path) -> dict[str, list[tuple[int, int]]]:
    """Each signal's changes as (picoseconds, value), by its full name."""
    scope: list[str] = []
    names = {}
    changes = defaultdict(list)
    now = -1
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scope.append(token.scope.ident)
            elif token.kind is TokenKind.UPSCOPE:
                scope.pop()
            elif token.kind is TokenKind.VAR:
                names[token.var.id_code] = ".".join([*scope, token.var.reference])
            elif token.kind is TokenKind.CHANGE_TIME:
                assert token.time_change > now
                now = token.time_change
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                changes[names[token.data.id_code]].append((now, int(token.data.value)))
    return changes


def cycles_by_value(changes: list[tuple[int, int]], start_ps: int, end_ps: int) -> Counter[int]:
    def cycle(ps: int) -> int:
        return round(min(max(ps, start_ps), end_ps) * CLOCK_MHZ / 1e6)

    totals: Counter[int] = Counter()
    for (since, value), (until, _) in zip(changes, [*changes[1:], (end_ps, 0)], strict=True):
        totals[value] += cycle(until) - cycle(since)
    return totals


@dataclass
class Traced:
    case: Json
    folder: Path
    result: Json
    events: list[Json]
    waves: dict[str, list[tuple[int, int]]]

    def kernels(self) -> Iterator[tuple[Json, int, int]]:
        """Each kernel's result, with its start and end in nanoseconds."""
        ops = {kernel["op"] for kernel in self.result["kernels"]}
        tasks = [e for e in self.events if e["group"] == "Streams" and e["name"] in ops]
        for kernel, task in zip(self.result["kernels"], tasks, strict=True):
            assert task["args"]["cycles"] == kernel["cycles"]
            yield kernel, nanoseconds(task["ts"]), nanoseconds(task["ts"] + task["dur"])

    def pipe_cycles(self, category: str, start: int, end: int) -> Counter[PipeKey]:
        totals: Counter[PipeKey] = Counter()
        for event in self.events:
            # A kernel's last cycle can round to the nanosecond at which it ends.
            if event.get("cat") == category and start <= nanoseconds(event["ts"]) <= end:
                module = event["group"].lower().replace(" ", "_")
                totals[module, event["lane"].lower()] += event["args"]["cycles"]
                assert event["dur"] == pytest.approx(event["args"]["cycles"] / CLOCK_MHZ, abs=1e-3)
        return totals

    def pipes(self, start: int, end: int) -> list[PipeKey]:
        """Those of the cores that ran in that time."""
        cores = {core for core, _ in self.pipe_cycles("busy", start, end)}
        paths = [name.split(".") for name in self.waves if name.endswith(".state")]
        return [(path[1], path[2]) for path in paths if path[1] in cores]


@pytest.fixture(scope="module", params=CASES)
def traced(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Traced:
    folder = tmp_path_factory.mktemp("traces")
    case = CASES[request.param] | {"clock_mhz": CLOCK_MHZ}
    files = ["--trace", folder / "t.json.gz", "--vcd", folder / "t.vcd"]
    (result,) = run([case], "--transfers", *files, "--profile-csv", folder / "t.csv")
    events = read_timeline(folder / "t.json.gz")
    return Traced(case, folder, result, events, read_waveform(folder / "t.vcd"))


def test_tracing_changes_no_cycle(traced: Traced) -> None:
    assert run([traced.case], "--transfers") == [traced.result]


def test_the_timeline_is_ordered_nested_and_complete(traced: Traced) -> None:
    check_order_and_nesting(traced.events)
    assert {"Host", "Streams", "Firmware", "DMA", "Memory"} < {e["group"] for e in traced.events}
    assert {e["name"] for e in traced.events if e["ph"] == "s"} == {"launch", "flag"}
    loads = [e["args"] for e in traced.events if e["name"] in ("Load", "LoadMatrix")]
    assert loads
    assert all(load["bytes"] > 0 and load["address"].startswith("0x") for load in loads)


def test_busy_times_of_the_timeline_equal_the_counters(traced: Traced) -> None:
    for kernel, start, end in traced.kernels():
        busy = traced.pipe_cycles("busy", start, end)
        for pipe, us in kernel["busy_us"].items():
            cores = [busy[key] for key in traced.pipes(start, end) if key[1] == pipe]
            assert sum(cores) / len(cores) / CLOCK_MHZ == pytest.approx(us, abs=1e-6), pipe


def test_the_waveform_agrees_and_busy_stalled_and_idle_make_the_whole(traced: Traced) -> None:
    for kernel, start, end in traced.kernels():
        busy = traced.pipe_cycles("busy", start, end)
        stalled = traced.pipe_cycles("stall", start, end)
        done = [time for time, _ in traced.waves["chip.control.stream_0.tasks_done"]]
        end_ps = min(done, key=lambda time: abs(time - end * 1000))
        span = (end_ps - round(kernel["cycles"] * 1e6 / CLOCK_MHZ), end_ps)
        for key in traced.pipes(start, end):
            scope = "chip.{}.{}".format(*key)
            states = cycles_by_value(traced.waves[f"{scope}.state"], *span)
            assert cycles_by_value(traced.waves[f"{scope}.busy"], *span)[1] == busy[key]
            assert states[1] == busy[key]
            assert busy[key] + stalled[key] + states[0] == kernel["cycles"]


def test_gtkwaves_converter_keeps_every_change(traced: Traced, tmp_path: Path) -> None:
    subprocess.run(["vcd2fst", traced.folder / "t.vcd", tmp_path / "t.fst"], check=True)
    subprocess.run(["fst2vcd", "-o", tmp_path / "back.vcd", tmp_path / "t.fst"], check=True)
    assert read_waveform(tmp_path / "back.vcd") == traced.waves


def test_the_save_file_names_signals_that_exist_and_move(traced: Traced) -> None:
    rows = [line for line in (traced.folder / "t.gtkw").read_text().splitlines() if line[0] == "+"]
    shown = {row.split()[-1].split("[")[0] for row in rows}
    assert shown <= traced.waves.keys()
    for name in ("control.doorbell", "control.interrupt", "bus.reads", "vector_core_0.mte2.state"):
        assert f"chip.{name}" in shown
        assert any(value > 0 for _, value in traced.waves[f"chip.{name}"]), name


def test_the_profiler_table_holds_the_results(traced: Traced) -> None:
    with (traced.folder / "t.csv").open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    for row, (kernel, start, _) in zip(rows, traced.kernels(), strict=True):
        assert None not in row
        assert None not in row.values()
        assert row["Type"] == kernel["op"]
        assert (row["Input Shapes"] == "N/A") == (kernel["op"] == "AtomicClean")
        assert float(row["Start Time(us)"]) == pytest.approx(start / 1000, abs=2e-3)
        assert float(row["Duration(us)"]) == pytest.approx(kernel["us"], abs=1e-3)
        vector_us = 0 if kernel["unit"] == "cube" else kernel["busy_us"]["vector"]
        assert float(row["aiv_vec_time(us)"]) == pytest.approx(vector_us, abs=1e-3)
        assert float(row["aic_mac_time(us)"]) == pytest.approx(
            kernel["busy_us"].get("cube", 0), abs=1e-3
        )


def test_a_traced_case_has_a_task_that_the_runtime_adds() -> None:
    (result,) = run([CASES["cleaned"]])
    assert [kernel["op"] for kernel in result["kernels"]] == ["AtomicClean", "Conv2DBackpropFilter"]


def test_the_profiler_table_has_the_vendors_columns() -> None:
    real = ROOT.parent / "shared/data/kernel_details.csv"
    if not real.exists():
        pytest.skip("no real profiler file is at hand")
    header, _row = npusim("run", HEADS, "--profile-csv", "-").stdout.splitlines()
    # That file is from before the vendor renamed these two columns.
    assert header == real.read_text().splitlines()[0].replace("Block Dim", "Block Num")


def test_validate_reads_the_profiler_table_back(tmp_path: Path) -> None:
    (result,) = run([CASES["transpose"] | {"name": '=1,"x"'}], "--profile-csv", tmp_path / "t.csv")
    assert ',"\'=1,""x""_Transpose",' in (tmp_path / "t.csv").read_text()
    row = json.loads(npusim("validate", tmp_path / "t.csv", "--json").stdout.splitlines()[0])
    assert row["measured_us"] == pytest.approx(result["device_us"], abs=1e-3)
    assert row["cold_us"] == pytest.approx(result["device_us"], abs=1e-3)


def test_cases_on_several_chips_and_a_bad_one_share_a_file(tmp_path: Path) -> None:
    small = CASES["two_steps"]
    cases = [small | {"name": "a"}, {"name": "bad"}, small | {"name": "b", "chip": "310p3"}]
    run(cases, "--trace", tmp_path / "t.json", "--vcd", tmp_path / "t.vcd", "--jobs", 2, status=2)
    events = read_timeline(tmp_path / "t.json")
    check_order_and_nesting(events)
    assert [e["name"] for e in events if e["group"] == "Cases"] == ["a", "bad", "b"]
    numbers = read_waveform(tmp_path / "t.vcd")["testbench.case_number"]
    assert [value for _, value in numbers if value] == [1, 2, 3]


def test_options_select_cores_and_a_window(traced: Traced, tmp_path: Path) -> None:
    _, start, end = next(traced.kernels())
    window = (start // 1000 + 1, end // 1000 + 1)
    options = ["--trace-cores", "0,2-3", "--trace-window", "{}:{}".format(*window)]
    run([traced.case], "--transfers", "--trace", tmp_path / "t.json", *options)
    events = read_timeline(tmp_path / "t.json")
    check_order_and_nesting(events)
    cores = {e["group"].split()[-1] for e in events if " core " in e["group"]}
    assert cores
    assert cores <= {"0", "2", "3"}
    assert all(window[0] <= e["ts"] <= window[1] - e.get("dur", 0) + 1e-6 for e in events)


def test_a_trace_may_be_larger_than_the_memory_allowed(tmp_path: Path) -> None:
    limit = 128 << 20

    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    view = "float16[800,384,12,64].permute(0,2,1,3)"
    npusim("run", view, "--timing-only", "--trace", tmp_path / "t.json", preexec_fn=restrict)
    size = (tmp_path / "t.json").stat().st_size
    (tmp_path / "t.json").unlink()
    assert size > limit


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--trace", "/dev/full"], "No space left"),
        (["--profile-csv", "absent/t.csv"], "cannot write absent/t.csv"),
        (["--trace", "t", "--vcd", "./t"], "name the same file"),
        (["--trace", "-", "--json"], "standard output"),
        (["--trace-cores", "1"], "needs --trace or --vcd"),
        (["--vcd", "t", "--trace-cores", "one"], "--trace-cores"),
        (["--vcd", "t", "--trace-window", "5:2"], "--trace-window"),
    ],
)
def test_bad_options_leave_no_file(options: list[str], message: str, tmp_path: Path) -> None:
    assert message in npusim("run", HEADS, *options, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_explain_sets_a_case_beside_itself_with_a_change() -> None:
    text = npusim("explain", HEADS, "--versus", "hbm.gb_per_s=20").stdout
    assert f"B: {HEADS} with hbm.gb_per_s=20" in text
    assert "B: Transpose is limited by HBM bandwidth" in text
    assert "B takes" in text
    assert "'planner'" in npusim("explain", HEADS, "--versus", "planer=fused", status=2).stderr


def test_diff_gates_a_slower_chip(tmp_path: Path) -> None:
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    old.write_text(npusim("run", HEADS, "--json").stdout)
    new.write_text(npusim("run", HEADS, "--json", "--set", "hbm.gb_per_s=100").stdout)
    assert "PASS" in npusim("diff", old, old).stdout
    assert "chips differ" in npusim("diff", old, new, "--max-regression", "2%", status=1).stdout
    npusim("diff", old, new, "--max-regression", "5000%")
    npusim("diff", old, new, "--max-regression", "lots", status=2)
