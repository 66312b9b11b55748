"""Rules for reductions, softmax and norms."""

from collections.abc import Sequence
from typing import Any

import torch

from npusim._capture.elementwise import launch
from npusim._capture.rules import Rule, rule
from npusim._capture.step import Step, constant
from npusim._capture.storages import Tensor

Axes = int | Sequence[int] | None


def _axes(x: Tensor, dims: Axes) -> list[int]:
    rank = max(x.dim(), 1)
    given = [dims] if isinstance(dims, int) else dims or range(rank)
    return sorted(axis % rank for axis in given)


def reduce(step: Step, op: str, x: Tensor, dims: Axes, out: Tensor = None) -> Tensor:
    """Without `out`, the result is a temporary that keeps the axes."""
    axes = _axes(x, dims)
    if out is None:
        out = step.temporary(x.dtype, [1 if a in axes else n for a, n in enumerate(x.shape)])
    return step.kernel(op, [x if x.dim() else x[None]], out, axes=axes)


def _mapped(step: Step, op: str, x: Tensor, *others: Tensor) -> Tensor:
    return launch(step, op, step.temporary(x.dtype, x.shape), x, *others)


def _reduction_rule(op: str, pairwise: str = "") -> Rule:
    def lower(step: Step, out: Tensor, x: Tensor, dims: Any = None, *_: Any, **__: Any) -> None:
        if isinstance(dims, torch.Tensor):
            launch(step, pairwise, out, x, dims)
        else:  # max and min find their indices in the same pass
            reduce(step, op, x, dims, out[0] if isinstance(out, tuple) else out)

    return lower


rule("sum")(_reduction_rule("ReduceSum"))
rule("mean")(_reduction_rule("ReduceMean"))
rule("amax max any")(_reduction_rule("ReduceMax", "Maximum"))
rule("amin min all")(_reduction_rule("ReduceMin", "Minimum"))


@rule("var std var_mean std_mean")
def _variance(step: Step, out: Tensor, x: Tensor, dims: Any = None, *_: Any, **__: Any) -> None:
    dims = None if isinstance(dims, bool) else dims
    x = step.dense(x)
    mean = reduce(step, "ReduceMean", x, dims)
    squares = _mapped(step, "Square", _mapped(step, "Sub", x, mean))
    reduce(step, "ReduceMean", squares, dims, out[0] if isinstance(out, tuple) else out)


@rule("linalg_vector_norm norm")
def _norm(
    step: Step, out: Tensor, x: Tensor, order: float = 2, dims: Any = None, *_: Any, **__: Any
) -> Any:
    if order != 2:
        return NotImplemented
    dims = dims if isinstance(dims, Sequence) else None
    sums = step.temporary(out.dtype, out.shape)
    return launch(
        step, "Sqrt", out, reduce(step, "ReduceSum", _mapped(step, "Square", x), dims, sums)
    )


def _softmax_rule(op: str, operands: int) -> Rule:
    def lower(step: Step, out: Tensor, *arguments: Any, **_: Any) -> None:
        axis = _axes(out, arguments[operands])[0]
        step.kernel(
            op, arguments[:operands], out, **{} if axis == out.dim() - 1 else {"axis": axis}
        )

    return lower


rule("_softmax _safe_softmax")(_softmax_rule("SoftmaxV2", 1))
rule("_log_softmax")(_softmax_rule("LogSoftmaxV2", 1))
rule("_softmax_backward_data")(_softmax_rule("SoftmaxGrad", 2))
rule("_log_softmax_backward_data")(_softmax_rule("LogSoftmaxGrad", 2))


def _or_constant(weight: Tensor, x: Tensor, shape: Sequence[int]) -> Tensor:
    return constant(x.dtype, shape) if weight is None else weight


@rule("native_layer_norm")
def _layer_norm(step: Step, out: Any, x: Tensor, shape: Any, *affine: Any) -> None:
    step.kernel("LayerNorm", [x, *(_or_constant(it, x, shape) for it in affine[:2])], out[0])


@rule("rms_norm")
def _rms_norm(step: Step, out: Tensor, x: Tensor, shape: Any, gamma: Tensor, _: Any) -> None:
    step.kernel("RmsNorm", [x, _or_constant(gamma, x, shape)], out)


def _norm_gradients(
    step: Step, op: str, out: Any, dy: Tensor, x: Tensor, shape: Any, gamma: Tensor
) -> None:
    dx, *affine = out
    dy, x = step.dense(dy), step.dense(x)
    if dx is not None:
        step.kernel(op, [dy, x, _or_constant(gamma, x, shape)], dx)
    if wanted := [it for it in affine if it is not None]:
        both = step.temporary(wanted[0].dtype, [2, *shape])
        step.kernel("LayerNormBetaGammaGrad", [dy, x], both)
        for index, gradient in enumerate(wanted):
            step.storages.place_within(gradient, both, index * gradient.numel())


@rule("native_layer_norm_backward")
def _layer_norm_backward(
    step: Step, out: Any, dy: Tensor, x: Tensor, shape: Any, *rest: Any
) -> None:
    _mean, _deviation, gamma, _beta, wanted = rest
    out = [gradient if want else None for gradient, want in zip(out, wanted, strict=True)]
    _norm_gradients(step, "LayerNormGrad", out, dy, x, shape, gamma)


@rule("rms_norm_backward")
def _rms_norm_backward(
    step: Step, out: Any, dy: Tensor, x: Tensor, shape: Any, gamma: Tensor, _: Any
) -> None:
    _norm_gradients(step, "RmsNormGrad", out, dy, x, shape, gamma)


def _by_channel(x: Tensor, *vectors: Tensor) -> list[Tensor]:
    shape = [x.shape[1]] + [1] * (x.dim() - 2)
    return [constant(x.dtype, shape) if it is None else it.view(shape) for it in vectors]


def _all_but_channels(x: Tensor) -> list[int]:
    return [0, *range(2, x.dim())]


@rule("native_batch_norm _native_batch_norm_legit cudnn_batch_norm")
def _batch_norm(step: Step, out: Any, x: Tensor, gamma: Tensor, beta: Tensor, *rest: Any) -> None:
    mean, variance, training = (None, None, True) if isinstance(rest[0], bool) else rest[:3]
    x = step.dense(x)
    statistics = _by_channel(x, mean, variance)
    if training:  # the vendor's kernel gets both statistics in one pass
        statistics = [reduce(step, "ReduceMean", x, _all_but_channels(x))] * 2
    step.kernel("BNInfer", [x, *_by_channel(x, gamma, beta), *statistics], out[0])


@rule("native_group_norm")
def _group_norm(step: Step, out: Any, x: Tensor, gamma: Tensor, beta: Tensor, *sizes: Any) -> None:
    batch, channels, _, groups, _ = sizes
    shape = [groups, channels // groups, 1]
    x = step.dense(x).view(batch, *shape[:2], -1)
    affine = [constant(x.dtype, shape) if it is None else it.view(shape) for it in (gamma, beta)]
    statistics = reduce(step, "ReduceMean", x, [2, 3])
    step.kernel("BNInfer", [x, *affine, statistics, statistics], out[0])


@rule("native_batch_norm_backward native_group_norm_backward")
def _channel_norm_backward(step: Step, out: Any, dy: Tensor, x: Tensor, *rest: Any) -> None:
    dx, dgamma, dbeta = (it if want else None for it, want in zip(out, rest[-1], strict=True))
    dy, x = step.dense(dy), step.dense(x)
    reduce(step, "ReduceSum", _mapped(step, "Mul", dy, x), _all_but_channels(x), dgamma)
    sums = reduce(step, "ReduceSum", dy, _all_but_channels(x), dbeta)
    if dx is not None:
        step.kernel("Addcmul", [dy, x, *_by_channel(x, sums)], dx)
