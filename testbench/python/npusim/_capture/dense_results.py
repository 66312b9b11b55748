"""Gives results the NPU's layout, and keeps code working that expects another."""

import weakref
from collections.abc import Iterable
from typing import Any

import torch

from npusim._capture.storages import Tensor, dense_strides, storage_id
from npusim._errors import InputError

_LOST_GRADIENT = (
    "the model writes through a view that only a CPU's layout allows, which an NPU refuses and "
    "whose gradients would be wrong here; capture it on meta or under no_grad, or use reshape"
)


def keeps_its_layout(name: str, keywords: dict[str, Any]) -> bool:
    """Whether the caller chose the result's layout, or a custom kernel did."""
    chosen = keywords.get("memory_format") not in (None, torch.preserve_format)
    return chosen or "::" in name or name.endswith(("empty_strided", "empty_permuted"))


def made_dense(result: Tensor) -> Tensor:
    if result.numel() == 0 or result.is_quantized or result._is_zerotensor():
        return result
    if not result.is_contiguous() or result.untyped_storage().nbytes() > result.nbytes:
        return result.clone(memory_format=torch.contiguous_format)
    # Devices differ in the strides of axes of extent 1, from which PyTorch guesses a format.
    strides = dense_strides(result.shape)
    return result if result.stride() == strides else result.as_strided(result.shape, strides)


class CopiedViews:
    """Copies that replace views which only a CPU's layout allows, kept equal to their sources."""

    def __init__(self) -> None:
        # By the storage of either side: the copy's storage, which ends the link, and the source.
        self._links: dict[int, list[list[Any]]] = {}

    def copy_of(self, source: Tensor) -> Tensor:
        copy = source.clone(memory_format=torch.contiguous_format)
        memory = copy.untyped_storage()
        link = [weakref.ref(memory), source.detach()]
        weakref.finalize(memory, link.clear)
        for side in (source, copy):
            self._links.setdefault(storage_id(side), []).append(link)
        return copy

    def pass_on_writes(self, written: Iterable[Tensor], skip: object = None) -> None:
        for tensor in written if self._links else ():
            for link in self._links.get(storage_id(tensor), ()):
                if link and link is not skip:
                    if tensor.requires_grad and not tensor.is_meta:
                        raise InputError(_LOST_GRADIENT)
                    memory, source = link[0](), link[1]
                    copy = source.new_empty(0).set_(memory, 0, source.shape)
                    to_source = storage_id(tensor) == storage_id(copy)
                    changed = source.copy_(copy) if to_source else copy.copy_(source)
                    self.pass_on_writes([changed], skip=link)
