"""Records the strided operands of whatever PyTorch runs."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from npusim import _native
from npusim._errors import InputError
from npusim._layouts import tensor_layout
from npusim._workload import Workload


def _recorder(tally: _native.OperandTally, missed: Counter[str]) -> Any:
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves

    def is_plain(value: object) -> bool:
        if not isinstance(value, torch.Tensor) or value.is_nested:
            return False
        return bool(value.layout == torch.strided)

    def is_nested_view(value: object) -> bool:
        return isinstance(value, torch.Tensor) and value.is_nested and not value.is_contiguous()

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
                missed[f"{name} ({error})"] += 1
            if _native.reads_operands(name) and any(map(is_nested_view, inputs)):
                missed[f"{name} (a nested tensor is not one strided view)"] += 1
        return operator(*args, **kwargs)

    return type("Recorder", (TorchDispatchMode,), {"__torch_dispatch__": dispatch})()


@contextmanager
def capture() -> Iterator[Workload]:
    """Records each strided operand and each copy into a view, with true offsets and storages.

    The workload is filled when the block ends. Tensors may be on any device, `meta` included.
    If some call could not be recorded, an `InputError` follows, and the workload holds the rest.
    """
    import torch

    workload = Workload()
    tally = _native.OperandTally()
    missed = Counter[str]()
    # The fast path runs a whole transformer layer as one operator.
    fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with _recorder(tally, missed):
            yield workload
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_path)
        workload.extend(json.loads(line) for line in tally.json_lines().splitlines())
    if missed:
        calls = "; ".join(f"{count} of {call}" for call, count in missed.items())
        raise InputError(f"the workload lacks calls that capture cannot record: {calls}")
