"""Keyword options, and their spelling as the command line's, which the C++ code reads."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypedDict

from npusim import _native

PROGRAM = str(Path(_native.__file__).parent / "bin" / "npusim")

FilePath = str | os.PathLike[str]
Value = str | int | float | bool


class Options(TypedDict, total=False):
    """The keywords that all calls share. Each does what the command's option of its name does."""

    chip: FilePath
    set: Mapping[str, Value]
    case: str | Iterable[str]
    l2: str
    timing_only: bool
    transfers: bool
    check: bool
    rtl: bool | str
    jobs: int


def _spell(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={_spell(setting)}" for name, setting in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_spell(item) for item in value]
    return [_spell(value)]


def arguments(options: Options, **own: object) -> _native.Arguments:
    """Joins the shared options with a call's own. None and False leave an option out."""
    for key in options:
        if key not in Options.__annotations__:
            known = ", ".join([*Options.__annotations__, *own])
            raise TypeError(f"unexpected keyword argument {key!r}; the options are {known}")
    given = {
        "--" + key.replace("_", "-"): ["0"] if key == "rtl" and value is True else words(value)
        for key, value in {**options, **own}.items()
        if value is not None and value is not False
    }
    return _native.Arguments(given, [PROGRAM])
