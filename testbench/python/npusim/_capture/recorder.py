"""Runs each of PyTorch's calls, makes its results dense, and has it lowered."""

import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from npusim import _native
from npusim._capture import lowering
from npusim._capture.dense_results import CopiedViews, keeps_its_layout, made_dense
from npusim._capture.lowering import Call
from npusim._capture.origins import Origin, Origins
from npusim._capture.step import Place, Step
from npusim._capture.storages import Tensor, has_strides, storage_id, tensors_in
from npusim._capture.whole_operators import kept_whole, split
from npusim._errors import InputError

_VIEW_TRACKING = torch._C.DispatchKey.ADInplaceOrView
_RESHAPING_VIEWS = ("view", "_unsafe_view", "view_as_complex")


def _fake_mode() -> object:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)


def _is_wrapper(tensor: Tensor) -> bool:
    redefines = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return redefines and not isinstance(tensor, FakeTensor)


def _mapped(function: Callable[[Any], Any], results: Any) -> Any:
    if isinstance(results, list | tuple):
        return type(results)([_mapped(function, result) for result in results])
    return function(results)


@functools.cache
def _is_composite(operator: Any) -> bool:
    name, has_kernel = operator.name(), torch._C._dispatch_has_kernel_for_dispatch_key
    if lowering.has_rule(lowering.operator_name(operator)) or not torch._C._dispatch_has_kernel(
        name
    ):
        return False
    return has_kernel(name, "CompositeImplicitAutograd") and not has_kernel(name, "CPU")


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, step: Step) -> None:
        super().__init__()
        self._step = step
        self._origins = Origins()
        self._copied_views = CopiedViews()
        self._own_fake_mode = _fake_mode()
        self._paused = False

    def takes(self, values: Any) -> bool:
        """Whether a call with these arguments would be recorded as it is."""
        tensors = tensors_in(values)
        return self._is_listening() and all(has_strides(t) and not _is_wrapper(t) for t in tensors)

    def run_as_one(self, call: Call, compute: Callable[[], Any]) -> Any:
        """Records `call` in place of what `compute` calls, and returns the results of that."""
        origin = self._origins.find()
        self._paused = True
        try:
            results = _mapped(lambda it: self._new_result(it, dense=True), compute())
            self._record(call._replace(results=results), origin)
        finally:
            self._paused = False
        return results

    def _is_listening(self) -> bool:
        # DTensor and the compiler work out shapes by running operators on fakes.
        return not self._paused and _fake_mode() is self._own_fake_mode

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not self._is_listening() or operator.namespace in ("prim", "profiler"):
            return operator(*args, **kwargs)
        if isinstance(operator, torch._ops.HigherOrderOperator):
            return self._run_higher_order(operator, args, kwargs)
        tensors = tensors_in((args, kwargs))
        name = lowering.operator_name(operator)
        if any(tensor.is_nested for tensor in tensors):
            strided = any(it.is_nested and not it.is_contiguous() for it in tensors)
            if strided and not operator.is_view and _native.reads_operands(name):
                self._step.missed[f"{name} (a nested tensor is not one strided view)"] += 1
            return operator(*args, **kwargs)
        if any(map(_is_wrapper, tensors)):
            return NotImplemented  # It comes back as calls on what it wraps, such as a local shard.
        # Without autograd, wrappers such as reshape and linear arrive whole and hide their copies.
        if _is_composite(operator):
            return self._run_split(operator, args, kwargs)
        writes = operator._schema.is_mutable
        origin = self._origins.find(
            writes=writes, differentiable=any(it.requires_grad for it in tensors)
        )
        if name in _RESHAPING_VIEWS:
            return self._view(operator, args, kwargs, origin)
        results = operator(*args, **kwargs)
        if operator.is_view or torch.Tag.inplace_view in operator.tags:
            return results
        given = {storage_id(it) for it in tensors if has_strides(it)}
        made = [it for it in tensors_in(results) if has_strides(it) and storage_id(it) not in given]
        if made:
            dense = not keeps_its_layout(name, kwargs)
            new = {id(it): self._new_result(it, dense) for it in made}
            results = _mapped(lambda it: new.get(id(it), it), results)
        # An optimizer counts its steps on the host.
        on_host = origin.in_optimizer and not any(it.dim() for it in tensors + made)
        if (made or writes) and not on_host:
            call = lowering.bind(operator, args, kwargs, results)
            self._record(call, origin)
            if writes:
                self._copied_views.pass_on_writes(filter(has_strides, tensors_in(call.results)))
        return results

    def _run_split(self, operator: Any, args: Any, kwargs: Any) -> Any:
        # As outside a mode, a weight's view must need a gradient: matmul picks its way by that.
        # What an operator returns of its arguments has been tracked already.
        aliases = any(result.alias_info for result in operator._schema.returns)
        with self, torch._C._SetExcludeDispatchKeyGuard(_VIEW_TRACKING, aliases):
            return split(operator, *args, **kwargs)

    def _new_result(self, result: Any, dense: bool) -> Any:
        if has_strides(result):
            result = made_dense(result) if dense else result
            self._step.storages.add(result, made_in_step=True)
        return result

    def _view(self, operator: Any, args: Any, kwargs: Any, origin: Origin) -> Tensor:
        source, *rest = args
        try:
            return operator(*args, **kwargs)
        except (RuntimeError, ValueError):
            if not has_strides(source) or not self._step.storages.was_made_in_step(source):
                raise
        # The model counts on a CPU's layout. On an NPU it would need reshape, which copies.
        copy = self._new_result(self._copied_views.copy_of(source), dense=False)
        result = operator(copy, *rest, **kwargs)
        self._record(Call(None, "clone", [source], {}, copy), origin)
        return result

    def _run_higher_order(self, operator: Any, args: Any, kwargs: Any) -> Any:
        name = operator.name()
        if name == "flex_attention":
            call = Call(None, "scaled_dot_product_attention", [*args[:3], None, 0, False], {}, None)
        elif name == "flex_attention_backward":
            arguments = [args[5], *args[:3], None, 0, False]
            call = Call(None, "scaled_dot_product_attention_backward", arguments, {}, None)
        else:  # such as while_loop, whose body is recorded as it runs
            return operator(*map(self._recorded, args), **kwargs)
        return self.run_as_one(call, lambda: operator(*args, **kwargs))

    def _recorded(self, argument: Any) -> Any:
        def recorded(*args: Any, **kwargs: Any) -> Any:
            with self:
                return argument(*args, **kwargs)

        is_body = callable(argument) and not isinstance(argument, torch._ops.OperatorBase)
        return recorded if is_body else argument

    def _record(self, call: Call, origin: Origin) -> None:
        step = self._step
        step.place = Place(call.name, origin.line, origin.module)
        # The rules make views and temporaries of their own, which nothing else should see.
        with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction(), torch.no_grad():
            try:
                try:
                    lowering.lower(step, call)
                except (TypeError, RuntimeError, LookupError, AttributeError) as error:
                    # Arguments that the rule does not expect are no reason to stop the model.
                    warnings.warn(f"{call.name} is captured as a stand-in: {error}", stacklevel=1)
                    lowering.stand_in(step, call)
            except InputError as error:
                step.missed[f"{call.name} ({error})"] += 1


def _current_recorder() -> Recorder | None:
    modes = reversed(_get_current_dispatch_mode_stack())
    return next((mode for mode in modes if isinstance(mode, Recorder)), None)


@contextmanager
def recording(step: Step) -> Iterator[None]:
    with ExitStack() as stack:
        # The fast path runs a whole transformer layer as one operator.
        mha = torch.backends.mha
        stack.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
        mha.set_fastpath_enabled(False)
        if hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(kept_whole(_current_recorder))
        stack.enter_context(Recorder(step))
        yield
