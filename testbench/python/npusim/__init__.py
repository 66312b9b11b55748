"""Simulates an Ascend-style NPU copying strided views.

`plan`, `run`, `compare`, `diff` and `sweep` give lists of dicts for `pandas.DataFrame`.
`report` sums up saved rows.
`contiguous` sends one array through the simulated chip, and `capture` records a PyTorch model.
"""

from npusim._capture import capture
from npusim._commands import Report, SweepRows, compare, diff, plan, report, run, sweep
from npusim._contiguous import Copy, contiguous
from npusim._errors import Error, InputError, SimulationError
from npusim._native import __version__, builtin_workloads
from npusim._options import Options
from npusim._workload import Workload

__all__ = [
    "Copy",
    "Error",
    "InputError",
    "Options",
    "Report",
    "SimulationError",
    "SweepRows",
    "Workload",
    "__version__",
    "builtin_workloads",
    "capture",
    "compare",
    "contiguous",
    "diff",
    "plan",
    "report",
    "run",
    "sweep",
]
