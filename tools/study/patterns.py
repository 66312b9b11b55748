"""The patterns in model code that copy, and how each should be written instead."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from study.contest import compare
from study.drawn import DRAWS, Drawn, within_draws
from study.launches import Runs, time_of
from study.simulator import Json, Simulator
from study.steps import Chip


@dataclass(frozen=True)
class Pattern:
    title: str
    lines: str  # a regular expression; the lines are model-labelled
    advice: str = ""
    rewrites: tuple[str, ...] = ()  # the models whose shapes rewrites.json times it on


PATTERNS = [
    Pattern(
        "Attention heads split off and moved by `transpose`",
        r"(bert.py:(126|134|135)|vit.py:(178|186|187)|gpt2.py:(59|224)|neox.py:164"
        r"|llama.py:(147|148|200|24[456])|olmoe.py:15[45]|cache_utils.py:(13[67]|557)"
        r"|sdpa_attention.py:\d+|swin_transformer.py:(188|189|214)|longformer.py:(536|574|607))",
        "Project as `w @ x.mT`, so that heads are dense, and give MatMul `.mT` operands. "
        "It loses on some shapes, so time yours",
        ("bert_base", "swin_t"),
    ),
    Pattern(
        "Every second pixel, `x[..., ::2, ::2]`",
        r"builtin_models.py:95",
        "Rearrange the next convolution's 3x3 weights as 6x6, with a stride and padding of 2",
        ("yolo_focus",),
    ),
    Pattern(
        "`einsum` over overlapping windows",
        r"longformer.py:764",
        "`q.contiguous() @ k.contiguous().mT`",
        ("longformer_base",),
    ),
    Pattern(
        "`cat`, then a channel shuffle",
        r"shufflenetv2.py:35",
        "`stack((a, b), 2).flatten(1, 2)`",
        ("shufflenet_v2_x1_0",),
    ),
    Pattern(
        "A slice for each step of a scan, `x[:, :, t]`",
        r"mamba.py:(319|322)",
        "Move time to the first axis, once",
        ("mamba_130m_prefill",),
    ),
    Pattern(
        "halves of a rotary embedding",
        r"(llama.py:12[123]|neox.py:(104|13[4589])|olmoe.py:130)",
    ),
    Pattern("`repeat_kv`", r"llama.py:177"),
    Pattern("masks written into corners", r"longformer.py:7(25|27|30|32|35|37)"),
    Pattern("diagonals gathered by slices", r"longformer.py:7(82|85|89|93)"),
    Pattern("`roll`", r"swin_transformer.py:(167|224)"),
]


@cache
def pattern_of(line: str) -> Pattern:
    """A line of no known pattern is one by itself."""
    known = (pattern for pattern in PATTERNS if re.search(pattern.lines + "$", line))
    return next(known, Pattern(f"`{line}`", re.escape(line)))


@dataclass(frozen=True)
class Cost:
    pattern: Pattern
    shares: dict[str, Drawn]  # of the step of each model that has it

    @property
    def total(self) -> Drawn:
        return within_draws(self.shares.values(), sum)


def ranked_patterns(cann: Runs) -> list[Cost]:
    shares: dict[Pattern, dict[str, list[float]]] = defaultdict(dict)
    for model, runs in cann.items():
        for draw, run in enumerate(runs):
            for kernel in run.copies:
                each = shares[pattern_of(kernel["line"])].setdefault(model, [0.0] * (DRAWS + 1))
                each[draw] += time_of([kernel]) / run.times["device_us"]
    costs = [
        Cost(pattern, {model: Drawn(tuple(each)) for model, each in models.items()})
        for pattern, models in shares.items()
    ]
    return sorted(costs, key=lambda cost: -cost.total.nominal)


def rewrites() -> list[Json]:
    text = Path(__file__).with_name("rewrites.json").read_text()
    return list(json.loads(text))


def savings_by_rewriting(npusim: Simulator, chip: Chip) -> dict[str, str]:
    """Of the operators around each pattern, with cann; marked if a side is mostly unmeasured."""
    rows = compare(npusim, chip, rewrites(), ["cann"])
    found = {}
    for model in (model for pattern in PATTERNS for model in pattern.rewrites):
        before, after = ([it["cann"] for it in rows[f"{model}, {s}"]] for s in ("before", "after"))
        ratios = (b["device_us"] / a["device_us"] for a, b in zip(before, after, strict=True))
        unmeasured = any(2 * it["unmeasured_us"] > it["device_us"] for it in (before[0], after[0]))
        found[model] = Drawn(tuple(ratios)).saved() + (" \\*" if unmeasured else "")
    return found
