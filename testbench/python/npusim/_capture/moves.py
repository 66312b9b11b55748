"""Rules for operators that move data: copies, joins, rearrangements, gathers and scatters."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from npusim import _native
from npusim._capture.elementwise import fill
from npusim._capture.rules import Rule, rule
from npusim._capture.step import Step
from npusim._capture.storages import Operand, Tensor, has_strides, tensors_in

aten = torch.ops.aten


@rule("clone")
def _clone(step: Step, out: Tensor, x: Tensor, **_: Any) -> None:
    step.copy(x, out)


@rule("_to_copy")
def _convert(step: Step, out: Tensor, x: Tensor, **_: Any) -> None:
    if x.device == out.device or x.dtype != out.dtype:
        step.copy(x, out)
    else:  # It comes from the host, like the step's inputs.
        step.storages.add(out, made_in_step=False)


@rule("copy")
def _copy_into(step: Step, out: Tensor, _: Tensor, source: Tensor, *__: Any) -> None:
    extra_axes = max(source.dim() - out.dim(), 0)
    step.copy(source[(0,) * extra_axes] if source.numel() else source, out)


@rule("cat")
def _join(step: Step, out: Tensor, pieces: list[Tensor], axis: int, name: str = "cat") -> None:
    pieces = [piece for piece in pieces if piece.numel()]
    if len(pieces) == 1:
        step.copy(pieces[0], out)
    elif pieces:
        pieces = [
            it if it.dtype == out.dtype else step.copy(it, step.temporary(out.dtype, it.shape))
            for it in pieces
        ]
        step.kernel("ConcatD", pieces, out, axis=axis % out.dim())
        if _native.shows_as_move(name, [piece.shape for piece in pieces], axis):
            step.show_as_move(out)


@rule("stack")
def _stack(step: Step, out: Tensor, pieces: list[Tensor], axis: int) -> None:
    _join(step, out, [piece.unsqueeze(axis) for piece in pieces], axis, "stack")


def _viewed(operand: Operand, view: tuple[Sequence[int], Sequence[int], int]) -> Operand:
    shape, strides, offset = view
    layout = operand.layout._replace(shape=tuple(shape), strides=tuple(strides), offset=offset)
    return operand._replace(layout=layout)


def _rearranging_rule(name: str) -> Rule:
    def lower(step: Step, out: Tensor, x: Tensor, *arguments: int | list[int]) -> None:
        source = step.operand(x)
        numbers = [[it] if isinstance(it, int) else it for it in arguments]
        for view, into in _native.rearranged_pieces(name, source.layout[1:4], numbers) or []:
            step.copy(_viewed(source, view), _viewed(step.operand(out), into) if into else out)

    return lower


for _name in ("pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "repeat", "flip", "roll"):
    rule(_name)(_rearranging_rule(_name))


@rule("rot90")
def _rotate(step: Step, out: Tensor, x: Tensor, turns: int, axes: list[int]) -> None:
    flipped = [[], axes[:1], axes, axes[1:]][turns % 4]
    _rearranging_rule("flip")(step, out, x.transpose(*axes) if turns % 2 else x, flipped)


def copy_of_view(step: Step, out: Any, views: Any) -> None:
    """For `transpose_copy` and the like, given what `transpose` makes of the same arguments."""
    pairs = [(views, out)] if has_strides(views) else zip(views, out, strict=True)
    for view, result in pairs:
        step.copy(view, result)


def _scatter_rule(view: Any) -> Rule:
    def lower(step: Step, out: Tensor, base: Tensor, source: Tensor, *arguments: Any) -> None:
        step.copy(source, view(step.copy(base, out), *arguments))

    return lower


def _view_backward_rule(view: Any) -> Rule:
    def lower(step: Step, out: Tensor, dy: Tensor, _sizes: Any, *arguments: Any) -> None:
        part = view(out, *arguments)
        if part.numel() < out.numel():
            fill(step, out)
        step.copy(dy, part)

    return lower


for _name in ("slice", "select", "diagonal", "as_strided"):
    rule(f"{_name}_scatter")(_scatter_rule(getattr(aten, _name)))
    rule(f"{_name}_backward")(_view_backward_rule(getattr(aten, _name)))


def leading(x: Tensor, elements: int) -> Tensor:
    """The first of a contiguous tensor, for as many elements that indices pick from anywhere."""
    return x.view(-1)[:elements]


@rule("embedding index index_select gather take _unsafe_index")
def _gather(step: Step, out: Tensor, table: Tensor, *rest: Any, **_: Any) -> None:
    step.stand_in([leading(step.dense(table), out.numel()), *tensors_in(rest)], out)


@rule("nll_loss_forward nll_loss2d_forward")
def _pick_targets(step: Step, out: Any, scores: Tensor, targets: Tensor, *_: Any) -> None:
    step.stand_in([leading(step.dense(scores), targets.numel()), targets], out[0])


@rule("nll_loss_backward nll_loss2d_backward")
def _spread_loss(step: Step, out: Tensor, dy: Tensor, _: Tensor, targets: Tensor, *__: Any) -> None:
    step.stand_in([dy, targets], leading(fill(step, out), targets.numel()))


@rule("embedding_dense_backward")
def _spread_rows(step: Step, out: Tensor, dy: Tensor, indices: Tensor, *_: Any) -> None:
    step.stand_in([dy, indices], leading(fill(step, out), dy.numel()))


def _update(step: Step, out: Tensor, base: Tensor, inputs: Sequence[Any], elements: int) -> None:
    """`out` is `base` with so many elements changed."""
    dense = out if out.is_contiguous() else step.temporary(out.dtype, out.shape)
    step.copy(base, dense)
    step.stand_in(tensors_in(inputs), leading(dense, elements))
    step.copy(dense, out)


@rule("index_copy index_add index_fill index_reduce")
def _update_slices(
    step: Step, out: Tensor, base: Tensor, axis: int, index: Tensor, *rest: Any, **_: Any
) -> None:
    slices = max(base.shape[axis], 1) if base.dim() else 1
    _update(step, out, base, [index, rest], base.numel() // slices * index.numel())


@rule("scatter scatter_add scatter_reduce")
def _update_elements(
    step: Step, out: Tensor, base: Tensor, _: int, index: Tensor, *rest: Any, **__: Any
) -> None:
    _update(step, out, base, [index, rest], index.numel())


@rule("index_put _index_put_impl _unsafe_index_put")
def _put(step: Step, out: Tensor, base: Tensor, indices: Any, values: Tensor, *_: Any) -> None:
    given = [index for index in indices if index is not None]
    elements = base.numel()  # for a mask, whose count only its values tell
    if all(index.dtype not in (torch.bool, torch.uint8) for index in given):
        kept = [n for a, n in enumerate(base.shape) if a >= len(indices) or indices[a] is None]
        elements = math.prod([*torch.broadcast_shapes(*(it.shape for it in given)), *kept])
    _update(step, out, base, [given, values], elements)
