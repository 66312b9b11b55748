"""Keyword options, and their spelling as the command line's, which the C++ code reads."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict

from npusim import _native
from npusim._errors import InputError

PROGRAM = str(Path(_native.__file__).parent / "bin" / "npusim")

FilePath = str | os.PathLike[str]
Value = str | int | float | bool


class Options(TypedDict, total=False):
    """The keywords that all calls share. Each does what the command's option of its name does."""

    chip: FilePath
    set: Mapping[str, Value]
    case: str | Iterable[str]
    l2: str
    code: str
    mode: str
    timing_only: bool
    transfers: bool
    check: bool
    rtl: bool | str | Iterable[int]
    jobs: int


def _spell(key: str, value: Any) -> str:
    """One value, as the command line would have it."""
    if isinstance(value, str | bytes | os.PathLike):
        if not (text := os.fsdecode(value)):
            raise InputError(f"{key} holds an empty string")
        return text
    if value is None or isinstance(value, Iterable):
        raise InputError(f"{key} holds {value!r} where it takes one value")
    if isinstance(value.item() if hasattr(value, "item") else value, bool):
        return "true" if value else "false"
    return str(value)


def words(key: str, value: object) -> list[str]:
    """One value or several, in their order."""
    if isinstance(value, set | frozenset):
        raise InputError(f"the order of {key} matters, so give a list rather than a set")
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [_spell(key, value)]
    if not (spelt := [_spell(key, item) for item in value]):
        raise InputError(f"{key} has no values")
    return spelt


def _flag(key: str, value: object) -> list[str]:
    if isinstance(value, Iterable) or value not in (True, False):
        raise InputError(f"{key} is {value!r}, but must be True or False")
    return ["true"] if value else []


def _path(key: str, value: object) -> list[str]:
    if not isinstance(value, str | bytes | os.PathLike):
        raise InputError(f"{key} is {value!r}, but must be a path")
    return [_spell(key, value)]


def _settings(key: str, value: object) -> list[str]:
    if not isinstance(value, Mapping):
        return words(key, value) if value else []
    return [f"{name}={_spell(f'{key}[{name!r}]', setting)}" for name, setting in value.items()]


def _unordered(key: str, value: object) -> list[str]:
    return words(key, list(value) if isinstance(value, set | frozenset) else value)


def _cores(key: str, value: object) -> list[str]:
    if isinstance(value, Iterable):
        return [",".join(_unordered(key, value))]
    # 0 could be "off" or core 0, and 1 "on" or core 1.
    if isinstance(value, Integral) and not isinstance(value, bool):
        raise InputError(f"{key} is {value}; give True, False, or cores as in [{value}] or '0,4-7'")
    return ["0"] if _flag(key, value) else []


def _single(key: str, value: object) -> list[str]:
    return [_spell(key, value)]


_KINDS = {"word": _single, "flag": _flag, "cores": _cores}
_SPELLERS = {
    **{key: _KINDS[kind] for key, kind in _native.conditions.items()},
    **dict.fromkeys(["timing_only", "check", "matmul_operands", "one_at_a_time"], _flag),
    **dict.fromkeys(["dump", "html", "out", "file"], _path),
    "cost": words,
    "set": _settings,
    "case": _unordered,
}
_OPTION_NAMES = {"planners": "--planner", "file": "FILE"}


def _option_words(key: str, value: object) -> list[str]:
    """No words leave the option out."""
    return [] if value is None or value is False else _SPELLERS.get(key, _single)(key, value)


def check_keywords(options: Options, *own: str) -> None:
    # A call that takes a planner names it itself.
    shared = [key for key in {**Options.__annotations__, **_native.conditions} if key != "planner"]
    for key in options:
        if key not in shared:
            known = ", ".join([*shared, *own])
            raise TypeError(f"unexpected keyword argument {key!r}; the options are {known}")


def arguments(options: Options, **own: object) -> _native.Arguments:
    """Joins the shared options with a call's own. None and False leave an option out."""
    check_keywords(options, *own)
    given = {
        _OPTION_NAMES.get(key, "--" + key.replace("_", "-")): spelt
        for key, value in {**options, **own}.items()
        if (spelt := _option_words(key, value))
    }
    return _native.Arguments(given, [PROGRAM])
