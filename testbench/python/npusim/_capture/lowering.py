"""Turns one call of a PyTorch operator, once it has run, into launches."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from npusim import _native
from npusim._capture import moves, products
from npusim._capture.rules import RULES
from npusim._capture.step import Step
from npusim._capture.storages import Tensor, has_strides, tensors_in

_ALLOCATORS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty"}
_ALLOCATORS |= {"new_empty_strided", "_efficientzerotensor"}


class Call(NamedTuple):
    operator: Any  # None if PyTorch has no such operator, as for the gradient of a whole one
    name: str
    arguments: list[Any]  # all that may be given by position
    keywords: dict[str, Any]  # without those for `out=`
    results: Any  # or what it wrote, if it returns nothing


def operator_name(operator: Any) -> str:
    name = str(operator.overloadpacket.__name__)
    return name if operator.namespace == "aten" else f"{operator.namespace}::{name}"


def has_rule(name: str) -> bool:
    return name.removesuffix("_") in RULES


@functools.cache
def _parameters(operator: Any) -> list[tuple[str, Any, bool, bool]]:
    """Each one's name and default, whether it is a keyword, and whether it is written."""
    return [
        (it.name, it.default_value, it.kwarg_only, bool(it.alias_info and it.alias_info.is_write))
        for it in operator._schema.arguments
    ]


def bind(operator: Any, args: Any, kwargs: dict[str, Any], results: Any) -> Call:
    arguments, keywords, written = [], {}, []
    for index, (name, default, is_keyword, is_written) in enumerate(_parameters(operator)):
        value = args[index] if index < len(args) else kwargs.get(name, default)
        if is_written:
            written.append(value)
        if not is_keyword:
            arguments.append(value)
        elif not is_written:
            keywords[name] = value
    if results is None and written:
        results = written[0] if len(written) == 1 else tuple(written)
    return Call(operator, operator_name(operator), arguments, keywords, results)


def lower(step: Step, call: Call) -> None:
    name = call.name.removesuffix("_")
    if name.startswith(("_foreach_", "_fused_")) and any(map(_is_list, call.arguments)):
        for part in _one_tensor_at_a_time(call):
            lower(step, part)
    elif name.startswith("_scaled_dot_product_") and call.operator is not None:
        _device_attention(step, call)
    elif name in RULES and all(map(has_strides, tensors_in(call.arguments))):
        if RULES[name](step, call.results, *call.arguments, **call.keywords) is NotImplemented:
            stand_in(step, call)
    elif call.operator is not None and torch.Tag.view_copy in call.operator.tags:
        view = getattr(torch.ops.aten, name.removesuffix("_copy"))
        moves.copy_of_view(step, call.results, view(*call.arguments, **call.keywords))
    elif name not in _ALLOCATORS:
        stand_in(step, call)


def _is_list(argument: object) -> bool:
    return isinstance(argument, list) and bool(tensors_in(argument))


def _one_tensor_at_a_time(call: Call) -> Iterator[Call]:
    results = call.results[0] if isinstance(call.results, tuple) else call.results
    for index, result in enumerate(results):
        arguments = [it[index] if isinstance(it, list) and it else it for it in call.arguments]
        yield Call(None, call.name.removeprefix("_foreach_"), arguments, call.keywords, result)


def _device_attention(step: Step, call: Call) -> None:
    """The kernels that PyTorch picks for a GPU, or for a tensor subclass."""
    names = [name for name, *_ in _parameters(call.operator)]
    given = dict(zip(names, call.arguments, strict=False)) | call.keywords
    options = given.get("attn_mask", given.get("attn_bias")), 0, given.get("is_causal", False)
    if call.name.endswith("_backward"):
        products.attention_backward(step, call.results, *call.arguments[:4], *options)
    else:
        products.attention(step, call.results, *call.arguments[:3], *options)


def stand_in(step: Step, call: Call) -> None:
    """One pass that reads the operands and writes the first result."""
    inputs = [it for it in tensors_in((call.arguments, call.keywords)) if has_strides(it)]
    results = [it for it in tensors_in(call.results) if has_strides(it)]
    if not results:
        return
    if "::" in call.name:
        _foreign(step, inputs, results)
        return
    step.stand_in(inputs if _native.reads_operands(call.name) else [], results[0])
    if _native.shows_as_move(call.name, [], 0):
        step.show_as_move(results[0])


def _foreign(step: Step, inputs: list[Tensor], results: list[Tensor]) -> None:
    """A custom kernel may take strides, and what it writes in place is most likely a cache."""

    def as_stored(tensor: Tensor) -> Tensor:
        if tensor.is_contiguous():
            return tensor
        stored = tensor.untyped_storage().nbytes() // tensor.element_size()
        return tensor.as_strided([min(tensor.numel(), stored - tensor.storage_offset())], [1])

    read = [as_stored(it) for it in inputs if not any(it is result for result in results)]
    out = as_stored(results[0])
    if read and len(read) < len(inputs):
        out = moves.leading(out, max(it.numel() for it in read))
    step.stand_in(read, out)
