"""Names PyTorch's storages, and writes tensors as view expressions over those names."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from npusim import _native
from npusim._errors import InputError
from npusim._layouts import Layout, tensor_layout

Tensor = Any  # PyTorch is no dependency, so its types are not checked


def _listed(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))


def type_text(dtype: str, shape: Sequence[int]) -> str:
    return f"{dtype.removeprefix('torch.')}[{_listed(shape)}]"


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def dense_layout(dtype: str, shape: Sequence[int]) -> Layout:
    return Layout(dtype, tuple(shape), dense_strides(shape), 0, math.prod(shape))


def is_contiguous(layout: Layout) -> bool:
    axes = zip(layout.shape, layout.strides, dense_strides(layout.shape), strict=True)
    return all(extent == 1 or stride == dense for extent, stride, dense in axes)


def is_whole(layout: Layout) -> bool:
    return math.prod(layout.shape) == layout.storage and is_contiguous(layout)


@dataclass(eq=False)
class Storage:
    """Has a name, a type and a shape once a launch has used it."""

    size_bytes: int
    made_in_step: bool
    name: str = ""
    dtype: str = ""
    shape: Sequence[int] = ()


class Operand(NamedTuple):
    """A view of a storage or, without one, a dense tensor of its own, such as a scalar."""

    storage: Storage | None
    layout: Layout

    def expression(self) -> str:
        dtype, shape, strides, offset, elements = self.layout
        if self.storage is None:
            return type_text(dtype, shape)
        text, stored = self.storage.name, tuple(self.storage.shape)
        if dtype != self.storage.dtype:
            text, stored = f"{text}.view(-1).view({dtype.removeprefix('torch.')})", (elements,)
        if is_whole(self.layout):
            return text if shape == stored else f"{text}.view({_listed(shape) or '()'})"
        if len(stored) == 2 and (shape, strides, offset) == (stored[::-1], (1, stored[1]), 0):
            return f"{text}.t()"
        return f"{text}.as_strided(({_listed(shape)}),({_listed(strides)}),{offset})"


def stored_shape(layout: Layout) -> Sequence[int]:
    """The shape to declare for a storage that is first seen through this view."""
    axes = sorted(zip(layout.strides, layout.shape, strict=True), key=lambda axis: -axis[0])
    in_order = layout._replace(shape=[n for _, n in axes], strides=[s for s, _ in axes])
    if is_whole(layout):
        return layout.shape
    return in_order.shape if is_whole(in_order) else (layout.storage,)


def storage_id(tensor: Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def has_strides(value: object) -> bool:
    """Whether this is a tensor that is one strided view of a storage."""
    tensor: Tensor = value
    return (
        isinstance(value, torch.Tensor)
        and tensor.layout == torch.strided
        and not tensor.is_nested
        and torch._C._has_storage(tensor)
    )


_chip_has = functools.cache(_native.is_dtype)


class _Known(NamedTuple):
    keeper: object  # frees no data later than PyTorch would, but keeps the id from being reused
    size_bytes: int
    storage: Storage
    start_bytes: int = 0


class Storages:
    def __init__(self) -> None:
        self._known: dict[int, _Known] = {}

    def add(self, tensor: Tensor, *, made_in_step: bool) -> _Known:
        memory = tensor.untyped_storage()
        size = memory.nbytes()
        known = _Known(StorageWeakRef(memory), size, Storage(size, made_in_step))
        self._known[memory._cdata] = known
        return known

    def place_within(self, part: Tensor, whole: Tensor, start: int) -> None:
        """For a kernel with one output that holds several of PyTorch's results."""
        self._known[storage_id(part)] = self._known[storage_id(part)]._replace(
            storage=self._known[storage_id(whole)].storage,
            start_bytes=start * whole.element_size(),
        )

    def was_made_in_step(self, tensor: Tensor) -> bool:
        known = self._known.get(storage_id(tensor))
        return known is not None and known.storage.made_in_step

    def operand(self, tensor: Tensor) -> Operand:
        known = self._known.get(storage_id(tensor))
        if known is None or known.size_bytes != tensor.untyped_storage().nbytes():
            known = self.add(tensor, made_in_step=known is not None)  # a resize allocates
        layout, size = tensor_layout(tensor), tensor.element_size()
        offset = layout.offset + known.start_bytes // size
        elements = known.storage.size_bytes // size
        dtype = layout.dtype
        if not _chip_has(dtype):
            if not tensor.is_contiguous():
                raise InputError(f"the chip has no type {dtype}")
            dtype = f"uint{8 * size}"  # a stand-in needs only the size
        return Operand(known.storage, Layout(dtype, layout.shape, layout.strides, offset, elements))
