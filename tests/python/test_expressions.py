"""View expressions against PyTorch itself."""

import json
import random
import re
import subprocess
import sys

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from torch_expressions import draw_expression  # noqa: E402

LAYOUT = re.compile(r"  (view|into) +(\w+)(\[.*\]), strides (\[.*\]), offset (\d+), storage (\d+)")


def command(*words, cases):
    text = "".join(json.dumps(case) + "\n" for case in cases)
    words = [sys.executable, "-m", "npusim", *words, "-"]
    return subprocess.run(words, input=text, capture_output=True, text=True, check=False).stdout


def type_name(dtype):
    return str(dtype).removeprefix("torch.")


def layout_of(tensor):
    storage = tensor.untyped_storage().nbytes() // tensor.element_size()
    numbers = list(tensor.shape), list(tensor.stride()), tensor.storage_offset(), storage
    return type_name(tensor.dtype), *map(str, numbers)


def expected_plan(drawn):
    """The view that is copied, and the type of the new tensor if the request must name one."""
    if drawn.result is None:
        return None
    if drawn.copied is None:
        return layout_of(drawn.in_memory_order()), None
    named = drawn.copied.is_contiguous() or drawn.made != drawn.copied.dtype
    return layout_of(drawn.copied), type_name(drawn.made) if named else None


def shown_plans(texts):
    plans = {}
    for block in command("plan", cases=[{"name": text, "view": text} for text in texts]).split(
        "\n\n"
    ):
        if layouts := {label: tuple(rest) for label, *rest in LAYOUT.findall(block)}:
            plans[block.partition("\n")[0]] = layouts["view"], layouts.get("into", [None])[0]
    return plans


def differences(seed, count):
    draw = random.Random(seed)
    expected = {it.text: expected_plan(it) for it in (draw_expression(draw) for _ in range(count))}
    assert 0.3 < sum(plan is None for plan in expected.values()) / len(expected) < 0.6
    shown = shown_plans(expected)
    return [
        (text, plan, shown.get(text)) for text, plan in expected.items() if shown.get(text) != plan
    ]


def test_expressions_agree_with_pytorch_on_layouts_and_on_what_is_invalid():
    assert differences(seed=20, count=8000) == []


def test_every_type_of_pytorchs_has_its_size():
    types = sorted({it for it in vars(torch).values() if isinstance(it, torch.dtype)}, key=str)
    output = command("run", "--json", cases=[{"view": f"{it}[3, 5].T"} for it in types])
    sizes = [json.loads(line)["output_bytes"] for line in output.splitlines()]
    assert sizes == [15 * it.itemsize for it in types]


def saved(path, tensor):
    data = tensor.clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8).numpy()
    np.save(path, data.view(f"V{tensor.element_size()}"))
    return str(path)


def test_views_after_a_copy_hold_pytorchs_values(tmp_path):
    draw, cases = random.Random(21), []
    while len(cases) < 200:
        drawn = draw_expression(draw)
        if drawn.result is None or drawn.copied is None or drawn.result.numel() == 0:
            continue
        # No conjugate is worked out, and a cast of another type's bits may be out of range.
        if drawn.storage.is_complex() or drawn.copied.dtype != drawn.storage.dtype:
            continue
        if drawn.result.is_conj() or drawn.result.is_neg():
            continue
        cases.append(
            {
                "name": drawn.text,
                "sequence": [{"out": "y", "copy": drawn.text}, {"copy": "y"}],
                "data": saved(tmp_path / f"data{len(cases)}.npy", drawn.storage),
                "expect": saved(tmp_path / f"expect{len(cases)}.npy", drawn.result),
            }
        )
    rows = [json.loads(line) for line in command("run", "--json", cases=cases).splitlines()]
    assert [(row["name"], row.get("error")) for row in rows] == [(c["name"], None) for c in cases]
