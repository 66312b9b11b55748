"""Rules for the cube's work: matrix products, attention and convolution."""

from typing import Any

from npusim._capture.elementwise import fill, launch
from npusim._capture.reductions import reduce
from npusim._capture.rules import rule
from npusim._capture.step import Step
from npusim._capture.storages import Tensor


def _is_expanded_batch(x: Tensor) -> bool:
    return bool(x.dim() == 3 and x.stride(0) == 0)


@rule("mm bmm mv dot _int_mm")
def _product(step: Step, out: Tensor, a: Tensor, b: Tensor, *_: Any, bias: Tensor = None) -> None:
    a, b = a[None] if a.dim() == 1 else a, b[:, None] if b.dim() == 1 else b
    # PyTorch expands a batch that the chip's kernel broadcasts.
    if _is_expanded_batch(b):
        b = b[:1]
    elif _is_expanded_batch(a):
        a = a[:1]
    if a.shape[-1] == 0:
        fill(step, out)
    elif a.shape[-1] == 1 and bias is None:
        launch(step, "Mul", out, a, b)  # as the vendor does for an outer product
    else:
        step.kernel("MatMul", [a, b] if bias is None else [a, b, bias], out)


@rule("addmm baddbmm addmv")
def _biased_product(
    step: Step, out: Tensor, bias: Tensor, a: Tensor, b: Tensor, *_: Any, beta: float, alpha: float
) -> None:
    bias = bias[..., None] if b.dim() == 1 else bias
    _product(step, out, a, b, bias=bias if beta else None)


def _even_groups(rows: int, groups: int) -> list[tuple[slice, slice, int]]:
    """At most two runs of equal groups: for each its groups, its rows and the rows of a group."""
    size, larger = divmod(rows, groups)
    split = larger * (size + 1)
    runs = [
        (slice(0, larger), slice(0, split), size + 1),
        (slice(larger, groups), slice(split, rows), size),
    ]
    return [run for run in runs if run[1].stop > run[1].start]


@rule("_grouped_mm")
def _grouped_product(step: Step, out: Tensor, a: Tensor, b: Tensor, *_: Any, **__: Any) -> Any:
    """Spreads the rows evenly over the experts, since `meta` has no routing to follow."""
    if a.dim() == 3:
        return _product(step, out, a, b) if b.dim() == 3 else NotImplemented
    if b.dim() == 3:
        for groups, rows, size in _even_groups(a.shape[0], b.shape[0]):
            parts = [it[rows].unflatten(0, (-1, size)) for it in (out, a)]
            _product(step, *parts, b[groups])
    else:  # the gradient of the experts' weights
        for groups, rows, size in _even_groups(b.shape[0], out.shape[0]):
            left, right = (it[rows].unflatten(0, (-1, size)) for it in (a.t(), b))
            _product(step, out[groups], left.mT, right)
    return None


def _four_axes(step: Step, x: Tensor) -> Tensor:
    return step.dense(x).flatten(0, -4) if x.dim() > 4 else x[(None,) * (4 - x.dim())]


def _attention_operands(step: Step, tensors: list[Tensor], mask: Tensor) -> list[Tensor]:
    return [_four_axes(step, it) for it in (tensors if mask is None else [*tensors, mask])]


@rule("scaled_dot_product_attention")
def attention(
    step: Step, out: Tensor, q: Tensor, k: Tensor, v: Tensor, *options: Any, **_: Any
) -> None:
    mask, _dropout, causal = options
    out = out[0] if isinstance(out, tuple) else out
    operands = _attention_operands(step, [q, k, v], mask)
    step.kernel("FlashAttentionScore", operands, out, causal=int(causal))


@rule("scaled_dot_product_attention_backward")
def attention_backward(
    step: Step, out: Any, dy: Tensor, q: Tensor, k: Tensor, v: Tensor, *options: Any, **_: Any
) -> None:
    mask, _dropout, causal = options
    operands = _attention_operands(step, [dy, q, k, v], mask)
    whole = step.temporary(q.dtype, [q.numel() + k.numel() + v.numel()])
    step.kernel("FlashAttentionScoreGrad", operands, whole, causal=int(causal))
    for gradient, start in zip(out, (0, q.numel(), q.numel() + k.numel()), strict=False):
        if gradient is not None:
            step.storages.place_within(gradient, whole, start)


@rule("convolution _convolution")
def _convolution(
    step: Step, out: Tensor, x: Tensor, weight: Tensor, bias: Tensor, *rest: Any
) -> None:
    transposed, groups = rest[3], rest[5]
    if not transposed:
        step.kernel("Conv2D", [x, weight] + [bias] * (bias is not None), out, groups=groups)
        return
    step.kernel("Conv2DBackpropInput", [x, weight], out, groups=groups)
    if bias is not None:
        launch(step, "Add", out, out, bias.view(-1, *[1] * (out.dim() - 2)))


@rule("convolution_backward")
def _convolution_backward(
    step: Step, out: Any, dy: Tensor, x: Tensor, weight: Tensor, *rest: Any
) -> None:
    transposed, _, groups, wanted = rest[-4:]
    dy = step.dense(dy)
    if wanted[0]:
        op = "Conv2D" if transposed else "Conv2DBackpropInput"
        step.kernel(op, [dy, weight], out[0], groups=groups)
    if wanted[1]:
        step.kernel(
            "Conv2DBackpropFilter", [dy, x] if transposed else [x, dy], out[1], groups=groups
        )
    if wanted[2]:
        reduce(step, "ReduceSum", dy, [0, *range(2, dy.dim())], out[2])
