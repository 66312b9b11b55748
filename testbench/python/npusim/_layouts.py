"""Where the elements of an array or a tensor lie, and whether that memory is there to be read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from npusim._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Layout(NamedTuple):
    """A view of a storage. All but the type count elements."""

    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]
    offset: int
    storage: int


def _reach(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The lowest and the highest element's distance from the first, in the strides' unit."""
    spans = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(span for span in spans if span < 0), sum(span for span in spans if span > 0)


def _check_bounds(layout: Layout) -> None:
    low, high = (layout.offset + end for end in _reach(layout.shape, layout.strides))
    if 0 not in layout.shape and (low < 0 or high >= layout.storage):
        raise InputError(
            f"the view reaches elements {low} to {high} of a storage that holds {layout.storage}"
        )


def tensor_layout(tensor: Any) -> Layout:
    storage = tensor.untyped_storage().nbytes() // tensor.element_size()
    shape, strides = tuple(tensor.shape), tensor.stride()
    return Layout(str(tensor.dtype), shape, strides, tensor.storage_offset(), storage)


def _unreadable_kind(tensor: Any) -> str | None:
    import torch

    kind = type(tensor)
    if tensor.is_nested:
        return "nested"
    if tensor.is_quantized:
        return "quantized"
    # These hooks let a subclass stand for values other than those in its storage.
    function_hook = getattr(kind.__torch_function__, "__func__", None)
    if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or not (
        kind.__torch_function__ is torch.nn.Parameter.__torch_function__
        or function_hook is torch.Tensor.__torch_function__.__func__
    ):
        return f"a {kind.__name__}, which redefines PyTorch's operators"
    if torch._is_functional_tensor(tensor):
        return "a wrapper made by functionalization"
    if torch._C._functorch.is_functorch_wrapped_tensor(tensor) or not torch._C._has_storage(tensor):
        return "without a storage of its own, as inside vmap or grad"
    return "a zero tensor, which has no memory" if tensor._is_zerotensor() else None


def _has_cpu_memory(storage: Any) -> bool:
    try:
        return bool(storage.device.type == "cpu" and storage.data_ptr())
    except RuntimeError:  # PyTorch's answer for a storage with a size and no address
        return False


def check_tensor(tensor: Any) -> None:
    """Raises unless the tensor's values lie in this process's memory, where its strides say."""
    import torch

    if tensor.device.type != "cpu" or tensor.layout != torch.strided:
        raise InputError(
            f"the tensor must be strided and on the CPU, not {tensor.layout} on {tensor.device}"
        )
    if kind := _unreadable_kind(tensor):
        raise InputError(f"the tensor must hold its values in its own memory, but is {kind}")
    _check_bounds(tensor_layout(tensor))
    if tensor.numel() and not _has_cpu_memory(tensor.untyped_storage()):
        raise InputError("the tensor's storage has no memory on the CPU")


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    """The array that this one is, in the end, a view of."""
    import numpy as np

    owner, link = array, array.base
    while link is not None and not owner.flags.owndata:
        if isinstance(link, np.ndarray):
            owner = np.asarray(link)
            link = None if link.flags.owndata else link.base
        else:  # such as the stand-in that as_strided puts between two arrays
            link = link.obj if isinstance(link, memoryview) else getattr(link, "base", None)
    return owner


def array_layout(array: NDArray[Any]) -> Layout:
    """Raises unless the array holds numbers, all within its owner's memory."""
    size = array.itemsize
    # Types from other packages, such as bfloat16, are of kind V.
    if array.dtype.kind not in "biufcV" or array.dtype.name.startswith(("void", "record")):
        raise InputError(f"the array holds {array.dtype}, and the chip takes only numbers")
    if any(stride % size and n > 1 for n, stride in zip(array.shape, array.strides, strict=True)):
        raise InputError(f"strides of {array.strides} bytes are not whole elements of {size} bytes")
    owner = _owner(array)
    start = owner.ctypes.data - array.ctypes.data
    low, high = _reach(owner.shape, owner.strides)
    offset = -(start + low) // size
    storage = offset + (start + high + owner.itemsize) // size if owner.size else 0
    strides = [stride // size for stride in array.strides]
    layout = Layout(array.dtype.name, array.shape, strides, offset, storage)
    _check_bounds(layout)
    return layout
