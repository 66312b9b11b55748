"""The launches of a step, kept both as a sequence and as a tally of its copies."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from npusim import _native
from npusim._capture.storages import (
    Operand,
    Storages,
    Tensor,
    dense_layout,
    is_contiguous,
    is_whole,
    stored_shape,
    type_text,
)
from npusim._errors import InputError

Entry = dict[str, Any]


class Place(NamedTuple):
    """Where a launch comes from."""

    operator: str = ""
    line: str = ""
    module: str = ""


def constant(dtype: object, shape: Sequence[int] = ()) -> Operand:
    """An operand that PyTorch has no tensor for, such as a Python number."""
    return Operand(None, dense_layout(str(dtype), shape))


class Step:
    """Operands are tensors, or `Operand`s where no tensor can say it."""

    def __init__(self) -> None:
        self.place = Place()  # of the call being lowered
        self.storages = Storages()
        self.missed = Counter[str]()
        self._tensors: dict[str, str] = {}
        self._entries: list[Entry] = []
        self._made = 0
        self._tally = _native.OperandTally()
        self._verdicts: dict[object, list[bool] | None] = {}

    def views(self) -> list[Entry]:
        return [json.loads(line) for line in self._tally.json_lines().splitlines()]

    def sequence(self) -> list[Entry]:
        case = {"name": "step", "tensors": self._tensors, "sequence": self._entries}
        return [case] if self._entries else []

    def temporary(self, dtype: object, shape: Sequence[int]) -> Tensor:
        tensor = torch.empty(shape, dtype=dtype, device="meta")
        self.storages.add(tensor, made_in_step=True)
        return tensor

    def dense(self, tensor: Tensor) -> Tensor:
        """The tensor, or a copy if it is not contiguous."""
        if tensor.is_contiguous():
            return tensor
        return self.copy(tensor, self.temporary(tensor.dtype, tensor.shape))

    def operand(self, value: Tensor) -> Operand:
        return value if isinstance(value, Operand) else self.storages.operand(value)

    def kernel(
        self, op: str, inputs: Sequence[Tensor], out: Tensor, **attributes: object
    ) -> Tensor:
        """Launches `op` or, if that refuses these operands, a stand-in. Returns `out`."""
        written = self.operand(out)
        if 0 in written.layout.shape:
            return out
        given = [self.operand(value) for value in inputs]
        operands = [it for it in given if 0 not in it.layout.shape] or [constant(out.dtype)]
        result = type_text(written.layout.dtype, written.layout.shape)
        call = {"op": op, "result": result, **attributes}
        in_place = self._reads_in_place(call, operands)
        if in_place is None:
            call = {"op": "StandIn", "result": result, "stands_for": self.place.operator}
            in_place = [False] * len(operands)
        layouts = [it.layout for it in operands]
        self._tally.add_kernel(self.place, layouts, in_place, written.layout)
        entry = {"op": call["op"], "in": [self._read(it) for it in operands]} | call
        self._append(entry | self._write(written, written.layout.shape))
        return out

    def stand_in(self, inputs: Sequence[Tensor], out: Tensor) -> Tensor:
        return self.kernel("StandIn", inputs, out, stands_for=self.place.operator)

    def copy(self, source: Tensor, out: Tensor) -> Tensor:
        """As `out.copy_(source)`, but a contiguous `out` may have any shape of the same size."""
        read, written = self.operand(source), self.operand(out)
        if read == written or 0 in written.layout.shape:
            return out
        same_size = math.prod(read.layout.shape) == math.prod(written.layout.shape)
        if same_size and is_contiguous(written.layout):
            dense = dense_layout(written.layout.dtype, read.layout.shape)
            layout = written.layout._replace(shape=dense.shape, strides=dense.strides)
            written = written._replace(layout=layout)
        casts = read.layout.dtype != written.layout.dtype
        if casts and same_size and is_contiguous(read.layout) and is_contiguous(written.layout):
            return self.kernel("Cast", [read], out)
        try:
            self._tally.add_copy(self.place, read.layout, written.layout)
        except InputError:
            if not casts:
                raise
            return self.stand_in([read], out)  # Cast lacks complex and 8-bit floats
        entry = {"copy": self._read(read)} | self._write(written, read.layout.shape)
        if casts and "out" in entry:
            entry["to_dtype"] = written.layout.dtype.removeprefix("torch.")
        self._append(entry)
        return out

    def show_as_move(self, out: Tensor) -> None:
        """For a kernel that only moves data, which a list of views would otherwise leave out."""
        layout = dense_layout(self.operand(out).layout.dtype, out.shape)
        self._tally.add_copy(self.place, layout, layout)

    def _reads_in_place(self, call: Entry, operands: list[Operand]) -> list[bool] | None:
        """For each operand, whether the operator takes it strided; None if it refuses the call."""
        key = json.dumps(call), tuple(it.layout for it in operands)
        if key not in self._verdicts:
            try:
                self._verdicts[key] = _native.reads_in_place(*key)
            except InputError:
                self._verdicts[key] = None
        return self._verdicts[key]

    def _append(self, entry: Entry) -> None:
        _, line, module = self.place
        self._entries.append(entry | {k: v for k, v in (("line", line), ("module", module)) if v})

    def _name(self, operand: Operand, shape: Sequence[int]) -> str:
        storage = operand.storage
        assert storage is not None
        storage.dtype, storage.shape = operand.layout.dtype, shape
        storage.name = f"t{self._made}" if storage.made_in_step else f"x{len(self._tensors)}"
        self._made += storage.made_in_step
        return storage.name

    def _read(self, operand: Operand) -> str:
        """Declares the storage if this is its first use."""
        if operand.storage is not None and not operand.storage.name:
            shape = stored_shape(operand.layout)
            name, text = self._name(operand, shape), type_text(operand.layout.dtype, shape)
            if operand.storage.made_in_step:
                self._append({"empty": text, "out": name})
            else:
                self._tensors[name] = text
        return operand.expression()

    def _write(self, operand: Operand, made_shape: Sequence[int]) -> Entry:
        storage = operand.storage
        is_new = storage is not None and storage.made_in_step and not storage.name
        if is_new and is_whole(operand.layout) and operand.layout.shape == made_shape:
            return {"out": self._name(operand, made_shape)}
        return {"into": self._read(operand)}
