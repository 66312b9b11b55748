"""Types as Python spells them, where that differs from a workload file."""

from collections.abc import Mapping
from typing import Any

from npusim._errors import InputError

# What each name means in a workload file, and to NumPy ("cfloat" only to NumPy 1).
_AMBIGUOUS = {
    "i8": ("int8", "int64"),
    "u8": ("uint8", "uint64"),
    "byte": ("uint8", "int8"),
    "int": ("int32", "int64"),
    "f16": ("float16", "longdouble"),
    "float": ("float32", "float64"),
    "cfloat": ("complex64", "complex128"),
    **{f"U{bits}": (f"uint{bits}", "str") for bits in (8, 16, 32, 64)},
}


def _check_name(name: str, where: str) -> None:
    name = name.strip()
    if meanings := _AMBIGUOUS.get(name.removeprefix("np.").removeprefix("numpy.")):
        raise InputError(
            f"{where}: {name!r} is ambiguous, as it means {meanings[0]!r} in a workload file and "
            f"{meanings[1]!r} to NumPy; write the one that you mean"
        )


def check_expression(expression: str, where: str) -> None:
    _check_name(expression.partition("[")[0], where)


def _type_name(value: object, where: str) -> object:
    if isinstance(value, str):
        _check_name(value, where)
    if not isinstance(value, type):
        return value
    import numpy as np  # Here, so that the command and Dask's workers start without it.

    try:
        return np.dtype(value).name
    except (TypeError, ValueError):
        raise InputError(f"{where}: {value} is not one type of element") from None


def _tensor_texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    texts = value if isinstance(value, list | tuple) else [value]
    return [text for text in texts if isinstance(text, str) and "[" in text]


def with_type_names(case: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Names each class that stands for a type as NumPy does, and refuses ambiguous names."""
    named = dict(case)
    for key, value in case.items():
        # The reader takes "toDtype" and "To-Dtype" for "to_dtype".
        plain_key = "".join(letter for letter in str(key).lower() if letter not in "_- ")
        if plain_key in ("dtype", "todtype"):
            named[key] = _type_name(value, f"{where}, {key}")
        elif plain_key in ("view", "dst") and isinstance(value, str):
            check_expression(value, f"{where}, {key}")
        elif plain_key == "dst" and isinstance(value, Mapping):
            named[key] = with_type_names(value, f"{where}, {key}")
        elif plain_key == "sequence" and isinstance(value, list | tuple):
            named[key] = [
                with_type_names(entry, f"{where}, {key}[{place}]")
                if isinstance(entry, Mapping)
                else entry
                for place, entry in enumerate(value)
            ]
        elif plain_key in ("in", "result", "empty", "tensors"):
            for text in _tensor_texts(value):
                check_expression(text, f"{where}, {key}")
    return named
