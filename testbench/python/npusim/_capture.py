"""Records the strided operands of whatever PyTorch runs."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from npusim import _native
from npusim._contiguous import tensor_layout
from npusim._errors import InputError
from npusim._workload import Workload


def _recorder(tally: _native.OperandTally) -> Any:
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves

    def is_plain(value: object) -> bool:
        if not isinstance(value, torch.Tensor) or value.is_nested:
            return False
        return bool(value.layout == torch.strided)

    def dispatch(mode: Any, operator: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if operator.namespace == "prim":
            return operator(*args, **kwargs)
        inputs = tree_leaves((args, [value for key, value in kwargs.items() if key != "out"]))
        tensors = [value for value in inputs if is_plain(value)]
        # Without autograd, wrappers such as reshape and linear arrive whole and hide their copies.
        if torch.is_inference_mode_enabled() or any(tensor.is_inference() for tensor in tensors):
            with mode:
                result = operator.decompose(*args, **kwargs)
            if result is not NotImplemented:
                return result
        if not operator.is_view:
            name = operator.overloadpacket.__name__
            try:
                tally.add_call(name, [tensor_layout(tensor) for tensor in tensors])
            except InputError as error:
                warnings.warn(f"capture leaves out a call of {name}: {error}", stacklevel=1)
        return operator(*args, **kwargs)

    return type("Recorder", (TorchDispatchMode,), {"__torch_dispatch__": dispatch})()


@contextmanager
def capture() -> Iterator[Workload]:
    """Records each strided operand and each copy into a view, with true offsets and storages.

    The workload is filled when the block ends. Tensors may be on any device, `meta` included.
    """
    import torch

    workload = Workload()
    tally = _native.OperandTally()
    # The fast path runs a whole transformer layer as one operator.
    fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with _recorder(tally):
            yield workload
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_path)
        workload.extend(json.loads(line) for line in tally.json_lines().splitlines())
