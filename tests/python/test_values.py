"""Types, case values and options keep their meaning on the way in, or are refused."""

import json
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest

import npusim

CASE = {"name": "turned", "dtype": "float32", "shape": [4, 8], "strides": [1, 4]}
CAST = {"op": "Cast", "dtype": "float16", "input": [32]}
DST = {"shape": [4, 8], "strides": [16, 1]}


def saved(case, folder):
    npusim.Workload([case]).save(folder / "cases.jsonl")
    return json.loads((folder / "cases.jsonl").read_text())


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (float, "float64"),
        (int, "int64"),
        (complex, "complex128"),
        (bool, "bool"),
        (np.longlong, "int64"),
        (np.byte, "int8"),
        (np.dtype("i8"), "int64"),
    ],
)
def test_types_mean_what_they_mean_to_numpy(kind, name, tmp_path):
    assert npusim.run({**CASE, "dtype": kind})[0]["output_bytes"] == 32 * np.dtype(name).itemsize
    case = {"DType": kind, "toDtype": kind, "dst": {"dtype": kind}}
    assert saved(case, tmp_path) == {"DType": name, "toDtype": name, "dst": {"dtype": name}}


def test_casts_take_pythons_types():
    for case in ({**CAST, "to_dtype": float}, {**CASE, "dst": {**DST, "dtype": int}}):
        assert npusim.run(case)[0]["output_bytes"] == 32 * 8


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        ("i8", "'int8'.*'int64'"),
        (" u8", "'uint8'.*'uint64'"),
        ("byte", "'uint8'.*'int8'"),
        ("np.byte", "'uint8'.*'int8'"),
        ("int", "'int32'.*'int64'"),
        ("float", "'float32'.*'float64'"),
        ("f16", "'float16'.*'longdouble'"),
        ("cfloat", "'complex64'.*'complex128'"),
    ],
)
def test_ambiguous_names_are_refused_wherever_a_type_stands(name, meanings, tmp_path):
    view = f"{name}[8,4].t()"
    cases = [
        {**CASE, "dtype": name},
        {**CAST, "to_dtype": name},
        {**CASE, "dst": {**DST, "dtype": name}},
        {**CASE, "dst": view},
        {"view": view},
    ]
    for workload in (view, [view], *cases):
        with pytest.raises(npusim.InputError, match=meanings):
            npusim.plan(workload)
    for case in cases:
        with pytest.raises(npusim.InputError, match=meanings):
            saved(case, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:Data type alias")
def test_every_name_of_numpys_that_is_accepted_has_numpys_meaning():
    codes = [f"{kind}{size}" for kind in "biufcU" for size in (1, 2, 4, 8, 16, 32, 64)]
    accepted = set()
    for name in (*np.sctypeDict, *codes):
        try:
            meant = np.dtype(name).name
            rows = npusim.plan({**CASE, "dst": {**DST, "dtype": name}})
        except (TypeError, npusim.InputError):
            continue
        accepted.add(name)
        assert rows == npusim.plan({**CASE, "dst": {**DST, "dtype": meant}}), name
    assert {"half", "double", "long", "uint8"} <= accepted


def test_files_and_pytorchs_names_keep_their_meaning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "i8[1].jsonl").write_text(json.dumps({**CASE, "dtype": "i8"}))
    assert npusim.run("i8[1].jsonl")[0]["output_bytes"] == 32
    assert npusim.run({**CASE, "dtype": "torch.float", "note": "i8"})[0]["output_bytes"] == 32 * 4


def test_values_of_a_case_keep_their_meaning(tmp_path):
    gaps = {"offset": np.float32("nan"), "name": pd.NA, "storage": float("nan")}
    case = {
        "shape": range(2, 4),
        "count": np.longdouble(3),
        "data": b"x.npy",
        "dst": MappingProxyType(DST),
        "loss": [float("inf")],
    }
    plain = {"shape": [2, 3], "count": 3, "data": "x.npy", "dst": DST, "loss": ["inf"]}
    assert saved({**gaps, **case}, tmp_path) == plain
    with pytest.raises(npusim.InputError, match=r"shape holds .nan"):
        npusim.plan({**CASE, "shape": [4, float("nan")]})
    with pytest.raises(TypeError, match="line 2: a case is a dict"):
        npusim.plan([CASE, 5])


@pytest.mark.parametrize("off", [0, np.False_])
def test_a_false_flag_is_off(off):
    assert npusim.run(CASE, timing_only=off, transfers=off, rtl=np.False_) == npusim.run(CASE)


def test_a_true_flag_is_on():
    assert npusim.run(CASE, timing_only=np.True_)[0]["verified"] is None


def test_numpys_values_are_settings():
    vary = {"vector.has_gather": np.array([True, False]), "vector.cores": np.arange(1, 3)}
    rows = npusim.sweep(CASE, vary)
    assert rows == npusim.sweep(CASE, {key: values.tolist() for key, values in vary.items()})
    assert rows[0]["vector.has_gather"] is True


@pytest.mark.parametrize(
    ("call", "options", "cause"),
    [
        (npusim.run, {"check": "false"}, "True or False"),
        (npusim.run, {"rtl": 0}, r"\[0\]"),
        (npusim.run, {"rtl": [999, 0]}, "999"),
        (npusim.run, {"case": []}, "case has no values"),
        (npusim.run, {"planner": ""}, "planner holds an empty string"),
        (npusim.run, {"planner": ["cann", "fused"]}, "one value"),
        (npusim.run, {"chip": ["910b2", "910b4"]}, "one value"),
        (npusim.run, {"set": {"ub.kib": None}}, "one value"),
        (npusim.run, {"dump": True}, "must be a path"),
        (npusim.compare, {"html": True}, "must be a path"),
        (npusim.compare, {"planners": []}, "planners has no values"),
        (npusim.compare, {"planners": {"cann", "fused"}}, "order"),
        (npusim.sweep, {"vary": {"planner": {"cann", "fused"}}}, "order"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(call, options, cause):
    with pytest.raises(npusim.InputError, match=cause):
        call(CASE, **options)


def test_a_keyword_wins_over_a_cases_key():
    assert npusim.run(CASE, chip="910b4") != npusim.run(CASE, chip="910b2")
    own = {**CASE, "chip": "910b2", "clock_mhz": 900, "l2": "warm"}
    assert npusim.run(own, chip="910b4", l2="cold") == npusim.run(CASE, chip="910b4")


def test_a_cases_key_holds_without_the_keyword():
    case = {"view": "float16[512,1024][:, :512]", "chip": "910b4"}
    rows = npusim.run({**case, "l2": "warm"})
    assert rows == npusim.run({"view": case["view"]}, chip="910b4", l2="warm")
    assert rows[0]["cycles"] < npusim.run(case)[0]["cycles"]
