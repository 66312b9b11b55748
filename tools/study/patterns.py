"""The patterns in model code that copy, and how each should be written instead."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from study.contest import compare
from study.drawn import Drawn
from study.launches import Launches
from study.simulator import Json, Simulator
from study.steps import Chip


@dataclass(frozen=True)
class Pattern:
    title: str
    lines: str  # a regular expression; the lines are model-labelled
    rewrite: str = ""  # its name in rewrites.json
    advice: str = ""


PATTERNS = [
    Pattern(
        "Attention heads moved by `transpose`",
        r"(bert.py:(126|134|135)|vit.py:(178|186|187)|gpt2.py:(59|224)|neox.py:164"
        r"|llama.py:(147|148|200|24[456])|olmoe.py:15[45]|cache_utils.py:(13[67]|557)"
        r"|sdpa_attention.py:\d+|swin_transformer.py:(188|189|214)|longformer.py:(536|574|607))",
        "heads",
        "Project as `w @ x.mT`, so that heads are dense, and give MatMul `.mT` operands",
    ),
    Pattern(
        "Every second pixel, `x[..., ::2, ::2]`",
        r"builtin_models.py:95",
        "pixels",
        "Fold it into the next convolution, as a stride of 2",
    ),
    Pattern(
        "`einsum` over overlapping windows",
        r"longformer.py:764",
        "windows",
        "`q.contiguous() @ k.contiguous().mT`",
    ),
    Pattern(
        "`cat`, then a channel shuffle",
        r"shufflenetv2.py:35",
        "shuffle",
        "`stack((a, b), 2).flatten(1, 2)`",
    ),
    Pattern(
        "A slice for each step of a scan, `x[:, :, t]`",
        r"mamba.py:(319|322)",
        "scan",
        "Move time to the first axis, once",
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


def pattern_of(line: str) -> Pattern:
    """A line of no known pattern is one by itself."""
    known = (pattern for pattern in PATTERNS if re.search(pattern.lines + "$", line))
    return next(known, Pattern(f"`{line}`", re.escape(line)))


def ranked_patterns(cann: Launches) -> list[tuple[Pattern, dict[str, float]]]:
    """Each with its share of each model's step, by the sum of those."""
    shares: dict[Pattern, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for model in cann.copies:
        for line, share in cann.step_share_by_line(model).items():
            shares[pattern_of(line)][model] += share
    return sorted(shares.items(), key=lambda item: -sum(item[1].values()))


def rewrites() -> list[Json]:
    text = Path(__file__).with_name("rewrites.json").read_text()
    return list(json.loads(text))


def rewritten_over_written(npusim: Simulator, chip: Chip) -> dict[str, Drawn]:
    """The device time of the operators around each pattern, with cann."""
    rows = compare(npusim, chip, rewrites(), ["cann"])
    return {
        name: Drawn(
            tuple(
                after["cann"]["device_us"] / before["cann"]["device_us"]
                for before, after in zip(
                    rows[f"{name}, before"], rows[f"{name}, after"], strict=True
                )
            )
        )
        for name in (pattern.rewrite for pattern in PATTERNS if pattern.rewrite)
    }
