"""Rules for operators that work element by element."""

from typing import Any

import torch

from npusim._capture.rules import Rule, rule
from npusim._capture.step import Step, constant
from npusim._capture.storages import Tensor

# For each kernel: how many of the first arguments it reads, and PyTorch's names. After a bar stand
# relatives with the same operands and about as much arithmetic, which run as that kernel.
_KERNELS = {
    "Neg": (1, "neg"),
    "Abs": (1, "abs"),
    "Exp": (1, "exp | exp2 expm1"),
    "Log": (1, "log | log2 log10 log1p"),
    "Sqrt": (1, "sqrt"),
    "Rsqrt": (1, "rsqrt"),
    "Reciprocal": (1, "reciprocal"),
    "Sin": (1, "sin"),
    "Cos": (1, "cos"),
    "Tanh": (1, "tanh"),
    "Sigmoid": (1, "sigmoid | hardsigmoid"),
    "Erf": (1, "erf"),
    "Relu": (1, "relu | leaky_relu threshold"),
    "Gelu": (1, "gelu"),
    "Swish": (1, "silu | hardswish mish"),
    "Softplus": (1, "softplus | elu"),
    "LogicalNot": (1, "logical_not | bitwise_not"),
    "Maximum": (2, "maximum clamp_min"),
    "Minimum": (2, "minimum clamp_max"),
    "Equal": (2, "eq"),
    "NotEqual": (2, "ne"),
    "Less": (2, "lt"),
    "LessEqual": (2, "le"),
    "Greater": (2, "gt"),
    "GreaterEqual": (2, "ge"),
    "LogicalAnd": (2, "logical_and | bitwise_and"),
    "LogicalOr": (2, "logical_or | bitwise_or"),
    "ReluGrad": (2, "threshold_backward | hardtanh_backward leaky_relu_backward"),
    "GeluGrad": (2, "gelu_backward"),
    "SwishGrad": (2, "silu_backward | hardswish_backward mish_backward softplus_backward"),
    "TanhGrad": (2, "tanh_backward"),
    "SigmoidGrad": (2, "sigmoid_backward | hardsigmoid_backward"),
    "SelectV2": (3, "where"),
    "MaskedFill": (3, "masked_fill"),
    "ClipByValue": (3, "hardtanh"),
    "Addcmul": (3, "addcmul"),
    "Addcdiv": (3, "addcdiv"),
    "Lerp": (3, "lerp"),
}


def launch(step: Step, op: str, out: Tensor, *values: object) -> Tensor:
    """Values that are Python numbers become scalars."""
    tensors: list[Tensor] = [value for value in values if isinstance(value, torch.Tensor)]
    scalar = constant(tensors[0].dtype if out.dtype == torch.bool and tensors else out.dtype)
    return step.kernel(op, [it if isinstance(it, torch.Tensor) else scalar for it in values], out)


def _kernel_rule(op: str, operands: int) -> Rule:
    return lambda step, out, *values, **_: launch(step, op, out, *values[:operands])


for _op, (_operands, _names) in _KERNELS.items():
    rule(_names.replace("|", ""))(_kernel_rule(_op, _operands))


def _arithmetic(step: Step, op: str, with_number: str, out: Tensor, a: Tensor, b: Tensor) -> None:
    if not isinstance(b, torch.Tensor) and a.dtype == out.dtype and a.is_floating_point():
        launch(step, with_number, out, a)
    else:
        launch(step, op, out, a, b)


def _sum_rule(op: str) -> Rule:
    def add(step: Step, out: Tensor, a: Tensor, b: Tensor, alpha: float = 1) -> None:
        if alpha != 1 and isinstance(b, torch.Tensor):
            launch(step, "Addcmul", out, a, b, alpha)
        else:
            _arithmetic(step, op, "Adds", out, a, b)

    return add


rule("add")(_sum_rule("Add"))
rule("sub")(_sum_rule("Sub"))


@rule("rsub")
def _subtract_from(step: Step, out: Tensor, a: Tensor, b: Tensor, alpha: float = 1) -> None:
    launch(step, "Sub", out, b, a)


@rule("mul")
def _multiply(step: Step, out: Tensor, a: Tensor, b: Tensor) -> None:
    _arithmetic(step, "Mul", "Muls", out, a, b)


@rule("div")
def _divide(step: Step, out: Tensor, a: Tensor, b: Tensor, rounding_mode: str | None = None) -> Any:
    return NotImplemented if rounding_mode else launch(step, "RealDiv", out, a, b)


@rule("pow")
def _power(step: Step, out: Tensor, base: Tensor | float, power: Tensor | float) -> None:
    if isinstance(base, torch.Tensor) and not isinstance(power, torch.Tensor) and power in (2, 3):
        step.kernel("Pows", [base, constant(out.dtype)], out, exponent=power)
    else:
        launch(step, "Pows", out, base, power)


@rule("clamp")
def _clamp(step: Step, out: Tensor, x: Tensor, low: object, high: object) -> None:
    op = "Minimum" if low is None else "Maximum" if high is None else "ClipByValue"
    launch(step, op, out, x, *(bound for bound in (low, high) if bound is not None))


@rule("fill zero zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full")
@rule("scalar_tensor")
def fill(step: Step, out: Tensor, *_: object, **__: object) -> Tensor:
    for axis, stride in enumerate(out.stride()):
        if stride == 0 and out.shape[axis] > 1:
            out = out.narrow(axis, 0, 1)
    return step.kernel("Fill", [constant(out.dtype)], out)


@rule("_fused_adam _fused_adamw")
def _adam(
    step: Step, weight: Tensor, _: Tensor, grad: Tensor, *state: Tensor, **__: object
) -> None:
    mean, square = state[:2]
    launch(step, "Lerp", mean, mean, grad, 0.1)
    launch(step, "Addcmul", square, square, grad, grad)
    launch(step, "Addcdiv", weight, weight, mean, square)


@rule("_fused_sgd")
def _sgd(step: Step, weight: Tensor, _: Tensor, grad: Tensor, speed: Tensor, **__: object) -> None:
    if isinstance(speed, torch.Tensor):
        grad = launch(step, "Addcmul", speed, grad, speed, 0.9)
    launch(step, "Addcmul", weight, weight, grad, -0.1)
