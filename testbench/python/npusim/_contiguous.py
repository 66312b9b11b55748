"""Sends one array or tensor through the simulated chip."""

from __future__ import annotations

import ctypes
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, Unpack, cast

from npusim._commands import run
from npusim._errors import InputError, Row
from npusim._layouts import Layout, array_layout, check_tensor, tensor_layout
from npusim._options import Options, check_keywords

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array = TypeVar("Array")


class Copy(NamedTuple, Generic[Array]):
    """The dense array that the chip wrote, and the row that `run` gives for the copy."""

    array: Array
    result: Row


def _simulate(
    layout: Layout, address: int, item_bytes: int, planner: str | None, options: Options
) -> Copy[NDArray[Any]]:
    """`address` is that of the view's first element. The result is flat, in bytes."""
    import numpy as np  # Here, so that the command and Dask's workers start without it.

    if 0 in layout.shape:
        layout = layout._replace(offset=0, storage=0)
    start = address - layout.offset * item_bytes
    memory = (ctypes.c_char * (layout.storage * item_bytes)).from_address(start)
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        data = Path(folder, "data.npy")
        np.save(data, np.frombuffer(memoryview(memory), f"V{item_bytes}"))
        case = {"name": "contiguous", **layout._asdict(), "data": data}
        dump = Path(folder, "dump")
        (row,) = run(case, planner=planner, dump=dump, **options)
        return Copy(np.load(dump / "0.out.npy").reshape(-1).view(np.uint8), row)


def _copy_tensor(x: Any, planner: str | None, options: Options) -> Copy[Any]:
    import torch

    # A mode or a transform around the call would turn our own tensors into fakes or wrappers.
    with (
        torch._C.DisableTorchFunction(),
        torch._C._DisableTorchDispatch(),
        torch._C._DisableFuncTorch(),
    ):
        check_tensor(x)
        tensor = torch.Tensor.detach(x).resolve_conj().resolve_neg()
        layout = tensor_layout(tensor)
        data, row = _simulate(layout, tensor.data_ptr(), tensor.element_size(), planner, options)
        dense = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
        dense.view(-1).view(torch.uint8).copy_(torch.from_numpy(data))
    return Copy(dense, row)


def contiguous(x: Array, *, planner: str | None = None, **options: Unpack[Options]) -> Copy[Array]:
    """Makes a NumPy array or a CPU tensor dense on the simulated chip.

    The chip gets the whole storage, and the view's true offset and strides. The result is a plain
    array or tensor of the same type and shape as `x`, and shares no memory with it.
    """
    import numpy as np

    check_keywords(options, "planner")
    if options.get("timing_only"):
        raise InputError("contiguous returns bytes, and timing_only moves none; use run")
    if isinstance(x, np.ma.MaskedArray):
        raise InputError("a masked array's memory lacks its mask; pass x.filled() or x.data")
    if isinstance(x, np.ndarray):
        array = np.asarray(x)
        data, row = _simulate(
            array_layout(array), array.ctypes.data, array.itemsize, planner, options
        )
        return Copy(cast(Array, data.view(array.dtype).reshape(array.shape)), row)

    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        raise TypeError(f"contiguous takes a NumPy array or a PyTorch tensor, not {type(x)}")
    return _copy_tensor(x, planner, options)
