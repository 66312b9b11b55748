"""The package's exceptions."""

from typing import Any

from npusim import _native

Row = dict[str, Any]


class Error(Exception):
    """The base of npusim's errors. When cases failed, `rows` has the results of all of them."""

    def __init__(self, message: str, rows: list[Row] | None = None) -> None:
        super().__init__(message)
        self.rows = rows or []


class InputError(Error, ValueError):
    """A workload, a case or an option cannot be used."""


class SimulationError(Error):
    """A kernel wrote wrong bytes or broke a hardware rule."""


def raise_failures(rows: list[Row]) -> None:
    """Raises unless every row is ok. As in the exit status, wrong results outrank bad input."""
    failed = [row for row in rows if row["status"] not in ("ok", None)]
    wrong = [row for row in failed if row["status"] != "error"]
    if failed:
        message = _native.printable((wrong or failed)[0]["error"])
        if len(failed) > 1:
            message += f" (and {len(failed) - 1} more; see this error's rows)"
        raise (SimulationError if wrong else InputError)(message, rows)
