"""Workloads as Python values, and their way into the C++ readers."""

import json
import math
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from npusim import _native
from npusim._options import FilePath

Case = Mapping[str, Any]
WorkloadLike = FilePath | Case | Iterable[Case | str]


def _plain(value: Any) -> object:
    """JSON for what lacks it: arrays and their scalars, paths, and NumPy's and PyTorch's types."""
    if isinstance(value, type):
        return value.__name__
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _json_line(case: Case | str) -> str:
    if isinstance(case, str):
        case = {"name": case, "view": case}
    # The records of a data frame have NaN where a case lacks a key.
    keys = {k: v for k, v in case.items() if not (isinstance(v, float) and math.isnan(v))}
    return json.dumps(keys, default=_plain) + "\n"


def _json_lines(cases: Iterable[Case | str]) -> str:
    return "".join(map(_json_line, cases))


class Workload(list[dict[str, Any]]):
    """A list of cases, each a dict with the keys of a workload file."""

    def save(self, path: FilePath) -> None:
        """Writes a file that every command takes."""
        _native.write_file(os.fspath(path), _json_lines(self))


def read(workload: WorkloadLike) -> _native.Workload:
    if isinstance(workload, str | os.PathLike):
        loaded = _native.load_workload(os.fsencode(workload))
    else:
        cases = [workload] if isinstance(workload, Mapping) else workload
        loaded = _native.parse_workload(_json_lines(cases), "the workload", "")
    for warning in loaded.warnings:
        warnings.warn(warning, stacklevel=3)
    return loaded
