"""Workloads as Python values, and their way into the C++ readers."""

import json
import math
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from npusim import _native
from npusim._options import FilePath
from npusim._type_names import check_expression, with_type_names

Case = Mapping[str, Any]
WorkloadLike = FilePath | Case | Iterable[Case | str]


def _plain(value: Any) -> object:
    """The value as JSON can hold it."""
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "tolist"):  # arrays, tensors and their scalars
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, os.PathLike | bytes):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    # A dtype prints as its name. Anything else is a note, or no value that its key accepts.
    return str(value)


def _is_gap(value: object) -> bool:
    """Whether this is what the records of a data frame hold where a case lacks a key."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and value is pandas.NA:
        return True
    return isinstance(value, Real) and value != value


def _json_line(case: Case | str, where: str) -> str:
    if isinstance(case, str):
        case = {"name": case, "view": case}
    if not isinstance(case, Mapping):
        raise TypeError(f"{where}: a case is a dict or a view expression, not {type(case)}")
    present = {key: value for key, value in case.items() if not _is_gap(value)}
    return json.dumps(_plain(with_type_names(present, where))) + "\n"


def _json_lines(cases: Iterable[Case | str]) -> str:
    return "".join(_json_line(case, f"the workload, line {n}") for n, case in enumerate(cases, 1))


class Workload(list[dict[str, Any]]):
    """A list of cases, each a dict with the keys of a workload file."""

    def save(self, path: FilePath) -> None:
        """Writes a file that every command takes."""
        _native.write_file(os.fspath(path), _json_lines(self))


def _load(workload: WorkloadLike, name: str) -> _native.Workload:
    if isinstance(workload, str | os.PathLike):
        spec = os.fsdecode(workload)
        if "[" in spec and not os.path.exists(spec):
            check_expression(spec, "the view expression")
        loaded = _native.load_workload(os.fsencode(workload))
    else:
        cases = [workload] if isinstance(workload, Mapping) else workload
        loaded = _native.parse_workload(_json_lines(cases), name, "")
    for warning in loaded.warnings:
        warnings.warn(_native.printable(warning), stacklevel=4)
    return loaded


def read(workload: WorkloadLike) -> _native.Workload:
    return _load(workload, "the workload")


def _is_case(item: object) -> bool:
    if isinstance(item, str):
        return ("[" in item or "(" in item) and not os.path.exists(item)
    return not isinstance(item, os.PathLike | list)


def read_several(workloads: WorkloadLike | Iterable[WorkloadLike]) -> list[_native.Workload]:
    """A list is one workload if it holds nothing but cases."""
    parts: list[Any] = [workloads]
    if not isinstance(workloads, str | os.PathLike | Mapping):
        items = list(workloads)
        parts = [items] if all(map(_is_case, items)) else items
    loaded = []
    for number, part in enumerate(parts, 1):
        loaded.append(_load(part, f"workload {number}" if len(parts) > 1 else "the workload"))
    return loaded
