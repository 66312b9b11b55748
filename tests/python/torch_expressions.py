"""Draws chains of view methods, valid and not, and lets PyTorch say what each gives."""

import math
import re
import warnings
from dataclasses import dataclass

import torch

TYPES = ["uint8", "int16", "float16", "float32", "int64", "float64", "complex64", "complex128"]
CASTS = ["float", "half", "double", "bfloat16", "int", "long", "short", "char", "byte", "bool"]
FORMATS = ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d"]
PROPERTIES = ["T", "mT", "H", "mH", "real", "imag", "data"]
PLAIN = ["t", "t_", "adjoint", "conj", "resolve_conj", "resolve_neg", "detach", "ravel", "squeeze"]
FUNCTIONS = ["view_as_real", "view_as_complex", "atleast_1d", "atleast_2d", "atleast_3d", "t"]


class Calls:
    """Each call is a text with `{}` for the tensor. Most of its arguments fit that tensor."""

    def __init__(self, draw, tensor):
        self.draw, self.shape, self.rank = draw, list(tensor.shape), tensor.dim()
        self.storage = tensor.untyped_storage().nbytes() // tensor.element_size()

    def wrong(self):
        return self.draw.random() < 0.05

    def axis(self, spare=0):
        count = max(self.rank + spare, 1) + self.wrong()
        return self.draw.randrange(-count, count)

    def axes(self, count):
        picked = self.draw.sample(range(max(self.rank, 1)), min(count, max(self.rank, 1)))
        picked = [axis - self.draw.choice([0, max(self.rank, 1)]) for axis in picked]
        return [*picked, self.axis()] if self.wrong() else picked

    def extent(self, axis):
        return self.shape[axis] if -self.rank <= axis < self.rank else 1

    def number(self, low, high):
        spare = 2 * self.wrong()
        return self.draw.randint(low - spare, max(low, high) + spare)

    def factors(self, count):
        sizes = [1] * self.draw.randint(0 if count == 1 else 1, 4)
        for prime in (2, 3, 5):
            while count > 1 and count % prime == 0:
                sizes[self.draw.randrange(len(sizes))] *= prime
                count //= prime
        if sizes:
            sizes[self.draw.randrange(len(sizes))] *= count + self.wrong()
            if self.draw.random() < 0.3:
                sizes[self.draw.randrange(len(sizes))] = -1
        return sizes

    def text(self, value):
        if isinstance(value, list):
            return repr(self.draw.choice([list, tuple])(value))
        if type(value) is int and self.draw.random() < 0.05:
            return self.draw.choice([f"{value - 3}+3", f"({2 * value + 1})//2", f"-({-value})"])
        return str(value)

    def call(self, names, optional=0, **arguments):
        """Leaves out up to `optional` of the last arguments, and names some of the rest."""
        given = list(arguments.items())[: len(arguments) - self.draw.randint(0, optional)]
        placed = self.draw.randint(0, len(given))
        named = [f"{key}={self.text(value)}" for key, value in given[placed:]]
        self.draw.shuffle(named)
        if self.wrong():
            named = [text.replace("dim=", self.draw.choice(["axis=", "dims="])) for text in named]
        texts = [self.text(value) for _, value in given[:placed]] + named
        return f"{{}}.{self.draw.choice(names.split())}({', '.join(texts)})"

    def spread(self, name, keyword, values):
        if values and self.draw.random() < 0.5:
            return f"{{}}.{name}({', '.join(map(self.text, values))})"
        return self.call(name, **{keyword: values})

    def grown(self):
        sizes = [self.number(0, 3) if n == 1 else self.draw.choice([n, -1]) for n in self.shape]
        return [self.number(1, 2) for _ in range(self.draw.randint(0, 1))] + sizes

    def other(self, shape):
        return f"{self.draw.choice(TYPES[:6])}{[abs(extent) for extent in shape]}"

    def index(self):
        def item(extent):
            bounds = [self.draw.choice(["", None, self.number(-extent, extent)]) for _ in "ab"]
            step = self.draw.choice(["", "", ":", ":2", ":3", ":None"])
            return self.draw.choice(
                [self.number(-extent, extent - 1), *["{}:{}".format(*bounds) + step] * 2]
            )

        extents = self.shape + [1] * self.wrong()
        count = self.draw.randint(0, len(extents))
        last = self.draw.random() < 0.3
        items = ["..."] * last + [
            item(n) for n in (extents[::-1][:count][::-1] if last else extents[:count])
        ]
        if not items or self.draw.random() < 0.3:
            items.insert(self.draw.randint(0, len(items)), None)
        return f"{{}}[{', '.join(map(str, items))}]"

    def split(self):
        axis = self.axis()
        extent = self.extent(axis)
        cuts = sorted(self.draw.randint(0, extent) for _ in range(self.draw.randint(0, 3)))
        sizes = [b - a for a, b in zip([0, *cuts], [*cuts, extent + self.wrong()], strict=True)]
        indices = [self.number(-extent, extent) for _ in cuts]
        count = self.number(1, 4)
        calls = [
            self.call("split unsafe_split", 1, split_size=count, dim=axis),
            self.call("split", split_size=sizes, dim=axis),
            self.call("split_with_sizes unsafe_split_with_sizes", split_sizes=sizes, dim=axis),
            self.call("chunk unsafe_chunk", 1, chunks=count, dim=axis),
            self.call("tensor_split", 1, sections=count, dim=axis),
            self.call("tensor_split", 1, indices=indices, dim=axis),
            self.call("hsplit vsplit dsplit", sections=count),
            self.call("hsplit vsplit dsplit", indices=indices),
            self.call("unbind", 1, dim=axis),
            f"torch.split({{}}, split_size_or_sections={sizes}, dim={axis})",
        ]
        return f"{self.draw.choice(calls)}[{self.number(-2, 1)}]"

    def copy(self):
        memory = f"memory_format=torch.{self.draw.choice(FORMATS)}"
        dtype = f"torch.{self.draw.choice(TYPES[:6])}"
        return "{}." + self.draw.choice(
            [
                *["contiguous()", "clone()", f"contiguous({memory})", f"clone({memory})"],
                *[f"to({dtype})", f"to(dtype={dtype}, {memory})", f"to({memory})", "to('cpu')"],
                *[f"to('cpu', {dtype}, copy=True)", f"to({self.other([2])})", f"type({dtype})"],
                *[f"type_as({self.other([2])})", f"{self.draw.choice(CASTS)}()", "cpu()"],
            ]
        )

    def any(self):
        draw, axis = self.draw, self.axis()
        extent, sizes = self.extent(axis), self.factors(math.prod(self.shape))
        start, moved = self.number(0, extent), draw.randint(0, 3)
        windows = [self.number(1, 3) for _ in range(draw.randint(0, 3))]
        steps = [draw.randint(0, 4) for _ in windows]
        offset = draw.choice([None, self.number(0, self.storage // 2)])
        return draw.choice(
            [
                *[self.index(), self.index(), self.index(), self.split(), self.split()],
                *[self.copy(), self.copy(), self.copy()],
                *[f"{{}}.{draw.choice(PROPERTIES)}", f"{{}}.{draw.choice(PLAIN)}()"] * 2,
                f"torch.{draw.choice(FUNCTIONS)}({{}})",
                f"torch.permute({{}}, {self.axes(self.rank)[: self.rank]})",
                self.spread("permute", "dims", self.axes(self.rank)[: self.rank + self.wrong()]),
                self.call("transpose transpose_ swapdims swapdims_", dim0=axis, dim1=self.axis()),
                self.call("swapaxes swapaxes_", axis0=axis, axis1=self.axis()),
                self.call("movedim moveaxis", source=axis, destination=self.axis()),
                self.call("movedim", source=self.axes(moved), destination=self.axes(moved)),
                self.call("select", dim=axis, index=self.number(-extent, extent - 1)),
                self.call("narrow", dim=axis, start=start, length=self.number(0, extent - start)),
                self.call("squeeze squeeze_", dim=draw.choice([axis, self.axes(moved)])),
                self.call("unsqueeze unsqueeze_", dim=self.axis(spare=1)),
                self.call("flatten", 2, start_dim=self.axis(), end_dim=self.axis()),
                self.call("unflatten", dim=axis, sizes=self.factors(extent)),
                self.call("unfold", dimension=axis, size=start, step=self.number(1, 3)),
                self.call("diagonal", 3, offset=self.number(-2, 2), dim1=axis, dim2=self.axis()),
                self.call("as_strided", 1, size=windows, stride=steps, storage_offset=offset),
                self.spread(draw.choice(["expand", "broadcast_to"]), "size", self.grown()),
                self.spread("view", "size", sizes),
                self.spread("reshape", "shape", sizes),
                self.call("view", dtype=f"torch.{draw.choice(TYPES)}"),
                self.call("view_as reshape_as", other=self.other(sizes)),
                self.call("expand_as", other=self.other(self.grown())),
            ]
        )


class Maker:
    """Stands for a type's name in an expression, as in `float32[2, 3]`."""

    def __init__(self, name):
        self.dtype = getattr(torch, name)

    def __getitem__(self, shape):
        shape = shape if isinstance(shape, tuple) else (shape,)
        return (torch.arange(math.prod(shape)) % 100).to(self.dtype).reshape(shape).clone()


NAMES = {"torch": torch, **{name: Maker(name) for name in TYPES}}


def evaluate(text, x=None):
    with warnings.catch_warnings(action="ignore"):
        return eval(text.replace("[]", "[()]") if x is None else text, NAMES, {"x": x})


@dataclass
class Drawn:
    text: str
    result: torch.Tensor | None  # None if PyTorch refuses it, or it copies twice
    storage: torch.Tensor
    copied: torch.Tensor | None = None  # what its copy reads, in the order that it writes
    made: torch.dtype | None = None
    last_view: tuple = ()  # the one that was last asked to have its channels last

    def channels_last(self):
        return self.last_view == view_of(self.result)

    def in_memory_order(self):
        return self.result.movedim(1, -1) if self.channels_last() else self.result


def view_of(tensor):
    return tensor.shape, tensor.stride(), tensor.storage_offset()


def step(drawn, call):
    before = drawn.result
    if (before.is_conj() or before.is_neg()) and re.search("split|chunk|unbind", call):
        return  # Some of these work out a conjugate by a copy, though they are views.
    drawn.text = call.format(drawn.text)
    resets = re.search(r"contiguous_format|contiguous\((?!.*channels)|ravel", call)
    reshapes = re.search("reshape|flatten", call)
    channels_last = "channels_last" in call or (drawn.channels_last() and not resets)
    drawn.result = None
    python = call.format("x")
    for name in TYPES:
        python = python.replace(f"{name}[]", f"{name}[()]")
    try:
        after = evaluate(python, before.detach())
    except (RuntimeError, IndexError, TypeError, ValueError):
        return
    if min(after.shape, default=0) < 0:
        return  # PyTorch lets a negative extent pass beside an extent of 0.
    if after.untyped_storage()._cdata == before.untyped_storage()._cdata:
        drawn.result = after
        if "channels_last" in call or resets:
            drawn.last_view = view_of(after) if channels_last else ()
        return
    channels_last = channels_last and not reshapes
    source, casts = before.movedim(1, -1) if channels_last else before, after.dtype != before.dtype
    if casts and before.is_complex():
        return  # The chip has no such cast.
    if drawn.copied is None:
        drawn.copied = source
    elif not (
        casts
        and not drawn.copied.is_contiguous()
        and drawn.copied.dtype == drawn.made == before.dtype
        and source.is_contiguous()
        and source.numel() == drawn.copied.numel()
    ):
        return
    drawn.made = after.dtype
    # A CPU may keep the order of the source's axes, where an NPU's result is dense.
    dense = (after.movedim(1, -1) if channels_last else after).clone(
        memory_format=torch.contiguous_format
    )
    drawn.result = dense.movedim(-1, 1) if channels_last else dense
    drawn.last_view = view_of(drawn.result) if channels_last else ()


def draw_expression(draw):
    extents = [0] + [1, 2, 2, 3, 4, 4, 5, 6] * 4
    shape = [draw.choice(extents) for _ in range(draw.choice([0, 1, 2, 2, 3, 3, 4, 4, 5]))]
    text = f"{draw.choice(TYPES)}{shape}"
    storage = evaluate(text)
    drawn = Drawn(text, storage, storage)
    for _ in range(draw.randint(1, 5)):
        if drawn.result is not None:
            step(drawn, Calls(draw, drawn.result).any())
    return drawn
