"""Finds the source line and the module that a call comes from."""

import functools
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

import torch

_OWN_FOLDERS = tuple(
    f"{folder}{os.sep}" for folder in (Path(torch.__file__).parent, Path(__file__).parents[1])
)
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_AUTOGRAD_ENTRIES = (torch.autograd.backward.__code__, torch.autograd.grad.__code__)


class Origin(NamedTuple):
    line: str = ""
    module: str = ""
    in_optimizer: bool = False


def _shown_path(path: str, working_folder: str) -> str | None:
    """None for a file that no user would change."""
    if path.startswith((*_OWN_FOLDERS, "<frozen ", "<eval_with_key>")):
        return None
    installed = re.fullmatch(r".*/(?:site|dist)-packages/(.*)", path)
    if installed:
        return installed[1]
    if path.startswith(_STANDARD_LIBRARY):
        return None
    return path.removeprefix(working_folder + os.sep)


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _owner(frame: FrameType) -> Any:
    """The module or the optimizer whose method this frame runs, if any."""
    code = frame.f_code
    if code.co_argcount == 0 or code.co_varnames[0] != "self" or code.co_name == "__init__":
        return None
    owner = frame.f_locals.get("self")
    return owner if isinstance(owner, torch.nn.Module | torch.optim.Optimizer) else None


class Origins:
    """Reads the Python stack, and so needs no hook in the model."""

    def __init__(self) -> None:
        self._path = functools.cache(functools.partial(_shown_path, working_folder=os.getcwd()))
        self._names: dict[int, tuple[object, str]] = {}  # holds each module, to keep its id
        self._of_node: dict[int, Origin] = {}  # by autograd's sequence number
        self._next_node = torch.autograd._get_sequence_nr()
        self._last = Origin()
        self._last_wrote = False

    def find(self, *, writes: bool = False, differentiable: bool = False) -> Origin:
        """Call it for every operator, views too, as each may have a node in the backward pass."""
        origin, in_backward = self._from_stack()
        node = torch._C._current_autograd_node()
        if node is not None and in_backward:
            # The node that adds to a `.grad` has no number, and runs right after its gradient's.
            fallback = self._last if hasattr(node, "variable") and self._last.line else origin
            origin = self._of_node.get(node._sequence_nr(), fallback)
        self._claim_nodes(origin, differentiable)
        self._last, self._last_wrote = origin, writes
        return origin

    def _claim_nodes(self, origin: Origin, differentiable: bool) -> None:
        # An operator's node is made before it runs, and those for a write into a view after it.
        end = torch.autograd._get_sequence_nr()
        for number in range(self._next_node, end):
            is_own = not self._last_wrote or (differentiable and number == end - 1)
            self._of_node[number] = origin if is_own else self._last
        self._next_node = max(self._next_node, end)

    def _from_stack(self) -> tuple[Origin, bool]:
        """Also whether no module runs within the backward pass, as one that is recomputed does."""
        line, crossed_engine = "", False
        # Not from this frame, which would then refer to itself and keep the call's tensors alive.
        # Autograd copies a gradient that anything else holds.
        for frame in _frames(sys._getframe(1)):
            crossed_engine |= frame.f_code in _AUTOGRAD_ENTRIES
            if not line and (path := self._path(frame.f_code.co_filename)):
                line = f"{path}:{frame.f_lineno}"
            if (owner := _owner(frame)) is not None:
                in_optimizer = isinstance(owner, torch.optim.Optimizer)
                origin = Origin(line or self._line(frame), self._name(owner, frame), in_optimizer)
                return origin, crossed_engine
        return Origin(line), True

    def _line(self, start: FrameType) -> str:
        for frame in _frames(start):
            if path := self._path(frame.f_code.co_filename):
                return f"{path}:{frame.f_lineno}"
        return ""

    def _name(self, owner: Any, frame: FrameType) -> str:
        if id(owner) not in self._names:
            callers = [it for it in map(_owner, _frames(frame)) if it is not None]
            outer = ""
            for caller in reversed(callers):
                if id(caller) not in self._names:
                    self._learn(caller, outer)
                outer = self._names[id(caller)][1]
        return self._names[id(owner)][1]

    def _learn(self, owner: Any, caller_name: str) -> None:
        """A model goes by its class, and a module that is no part of its caller by that caller."""
        self._names[id(owner)] = (owner, caller_name or type(owner).__name__)
        if isinstance(owner, torch.nn.Module):
            for name, module in owner.named_modules(prefix=caller_name):
                self._names.setdefault(id(module), (module, name))
