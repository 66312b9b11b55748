"""Sends one array or tensor through the simulated chip."""

from __future__ import annotations

import ctypes
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, Unpack, cast

from npusim._commands import run
from npusim._errors import InputError, Row
from npusim._options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array = TypeVar("Array")


class Copy(NamedTuple, Generic[Array]):
    """The dense array that the chip wrote, and the row that `run` gives for the copy."""

    array: Array
    result: Row


class Layout(NamedTuple):
    """A view of a storage. All but the type count elements."""

    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]
    offset: int
    storage: int


def tensor_layout(tensor: Any) -> Layout:
    storage = tensor.untyped_storage().nbytes() // tensor.element_size()
    shape, strides = tuple(tensor.shape), tensor.stride()
    return Layout(str(tensor.dtype), shape, strides, tensor.storage_offset(), storage)


def _array_layout(array: NDArray[Any]) -> Layout:
    """The storage is the memory of the array that this one is, in the end, a view of."""
    size = array.itemsize
    if array.dtype.kind in "OSUmM" or array.dtype.names:
        raise InputError(f"the array holds {array.dtype}, and the chip takes only numbers")
    if any(stride % size and n > 1 for n, stride in zip(array.shape, array.strides, strict=True)):
        raise InputError(f"strides of {array.strides} bytes are not whole elements of {size} bytes")
    owner = array
    base: Any = array
    while (base := getattr(base, "base", None)) is not None:
        if hasattr(base, "ctypes"):
            owner = base
    axes = zip(owner.shape, owner.strides, strict=True)
    spans = [(extent - 1) * stride for extent, stride in axes if owner.size]
    start = owner.ctypes.data - array.ctypes.data
    offset = -(start + sum(span for span in spans if span < 0)) // size
    after = (start + sum(span for span in spans if span > 0) + owner.itemsize) // size
    strides = [stride // size for stride in array.strides]
    return Layout(array.dtype.name, array.shape, strides, offset, offset + after)


def _simulate(
    layout: Layout, address: int, item_bytes: int, planner: str | None, options: Options
) -> Copy[NDArray[Any]]:
    """`address` is that of the view's first element. The result is flat, in bytes."""
    import numpy as np  # Here, so that the command and Dask's workers start without it.

    if options.get("timing_only"):
        raise InputError("contiguous returns bytes, and timing_only moves none; use run")
    if 0 in layout.shape:
        layout = layout._replace(offset=0, storage=0)
    start = address - layout.offset * item_bytes
    memory = (ctypes.c_char * (layout.storage * item_bytes)).from_address(start)
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        data = Path(folder, "data.npy")
        np.save(data, np.frombuffer(memoryview(memory), f"V{item_bytes}"))
        case = {"name": "contiguous", **layout._asdict(), "data": data}
        (row,) = run(case, planner=planner, dump=folder, **options)
        return Copy(np.load(Path(folder, "0.out.npy")).reshape(-1).view(np.uint8), row)


def contiguous(x: Array, *, planner: str | None = None, **options: Unpack[Options]) -> Copy[Array]:
    """Makes a NumPy array or a CPU tensor dense on the simulated chip.

    The chip gets the whole storage, and the view's true offset and strides. The result is of the
    same kind, type and shape as `x`, and shares no memory with it.
    """
    import numpy as np

    if isinstance(x, np.ndarray):
        data, row = _simulate(_array_layout(x), x.ctypes.data, x.itemsize, planner, options)
        return Copy(cast(Array, data.view(x.dtype).reshape(x.shape)), row)

    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        raise TypeError(f"contiguous takes a NumPy array or a PyTorch tensor, not {type(x)}")
    if x.device.type != "cpu" or x.layout != torch.strided:
        raise InputError(f"the tensor must be strided and on the CPU, not {x.layout} on {x.device}")
    tensor = x.detach().resolve_conj().resolve_neg()
    layout = tensor_layout(tensor)
    data, row = _simulate(layout, tensor.data_ptr(), tensor.element_size(), planner, options)
    dense = torch.empty(tensor.numel(), dtype=tensor.dtype, device="cpu")
    ctypes.memmove(dense.data_ptr(), data.ctypes.data, data.size)
    return Copy(dense.view(tensor.shape), row)
