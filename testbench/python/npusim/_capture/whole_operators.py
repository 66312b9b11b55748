"""Keeps PyTorch from splitting operators that are one kernel on an NPU, and from fusing an LSTM.

How it treats them depends on the device, and happens in autograd's layer, before a dispatch
mode sees the call. So while any capture runs, that layer has the kernels below.
"""

import functools
import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from npusim._capture.lowering import Call, bind
from npusim._capture.storages import Tensor

_NAMES = ("scaled_dot_product_attention", "rms_norm")
_DEVICES = ("CPU", "Meta")

FindRecorder = Callable[[], Any]


def split(operator: Any, *args: Any, **kwargs: Any) -> Any:
    """Runs the operator as the calls that PyTorch defines it by."""
    with ExitStack() as stack:
        if operator is torch.ops.aten.lstm.input:  # oneDNN would hide its products in one call
            stack.callback(torch._C._set_mkldnn_enabled, torch._C._get_mkldnn_enabled())
            torch._C._set_mkldnn_enabled(False)
        return operator._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)


def _forward(context: Any, find: FindRecorder, call: Call, *arguments: Any) -> Tensor:
    is_tensor = [isinstance(it, torch.Tensor) for it in arguments]
    context.save_for_backward(
        *(it if t else None for it, t in zip(arguments, is_tensor, strict=True))
    )
    others = [None if t else it for it, t in zip(arguments, is_tensor, strict=True)]
    context.call, context.find = call._replace(arguments=others), find
    context.random_state = torch.get_rng_state()
    with torch._C._AutoDispatchBelowAutograd():
        return call.operator(*arguments, **call.keywords)


def _gradients(context: Any, call: Call, dy: Tensor) -> list[Tensor]:
    """Runs the forward pass again, with the same dropout, and differentiates it."""
    wanted, twice = context.needs_input_grad[2:], torch.is_grad_enabled()
    with torch.enable_grad(), torch._C._DisableAutocast(), torch.random.fork_rng(devices=[]):
        torch.set_rng_state(context.random_state)
        # Views keep apart the gradients of a tensor that is given twice.
        inputs = [it.view_as(it) if w else it for it, w in zip(call.arguments, wanted, strict=True)]
        result = split(call.operator, *inputs, **call.keywords)
        varied = [it for it, want in zip(inputs, wanted, strict=True) if want]
        found = iter(torch.autograd.grad(result, varied, dy, create_graph=twice, allow_unused=True))
    return [next(found) if want else None for want in wanted]


def _backward(context: Any, dy: Tensor) -> tuple[Tensor, ...]:
    pairs = zip(context.saved_tensors, context.call.arguments, strict=True)
    call = context.call._replace(arguments=[other if it is None else it for it, other in pairs])
    compute = functools.partial(_gradients, context, call, dy)
    recorder = context.find()
    if recorder is None:
        return None, None, *compute()
    backward = Call(None, f"{call.name}_backward", [dy, *call.arguments], call.keywords, None)
    return None, None, *recorder.run_as_one(backward, compute)


_Whole: Any = type(
    "WholeOperator",
    (torch.autograd.Function,),
    {"forward": staticmethod(_forward), "backward": staticmethod(_backward)},
)


def _autograd_kernel(operator: Any, find: FindRecorder, *args: Any, **kwargs: Any) -> Any:
    call = bind(operator, args, kwargs, None)
    recorder = find()
    transformed = (
        torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0
    )
    if recorder is None or transformed or not recorder.takes(call.arguments):
        return split(operator, *args, **kwargs)
    return _Whole.apply(find, call._replace(arguments=[]), *call.arguments)


def _branch(predicate: Tensor, if_true: Any, if_false: Any, operands: Any) -> Any:
    """torch.cond, whose own gradient needs the compiler, which is off."""
    return (if_true if predicate else if_false)(*operands)


_lock = threading.Lock()
_captures = 0
_registration = ExitStack()


@contextmanager
def kept_whole(find: FindRecorder) -> Iterator[None]:
    """`find` gives the calling thread's recorder. Threads without one get the same values."""
    global _captures
    with _lock:
        if _captures == 0:
            library = _registration.enter_context(torch.library._scoped_library("aten", "IMPL"))
            for name in filter(functools.partial(hasattr, torch.ops.aten), _NAMES):
                operator = getattr(torch.ops.aten, name).default
                kernel = functools.partial(_autograd_kernel, operator, find)
                for device in _DEVICES:
                    library.impl(name, kernel, f"Autograd{device}")
            lstm = torch.ops.aten.lstm.input
            library.impl(lstm, functools.partial(split, lstm), "AutogradCPU")
            cond = importlib.import_module("torch._higher_order_ops.cond")
            _registration.callback(setattr, cond, "cond_op", cond.cond_op)
            vars(cond)["cond_op"] = _branch
        _captures += 1
    try:
        yield
    finally:
        with _lock:
            _captures -= 1
            if _captures == 0:
                _registration.close()
