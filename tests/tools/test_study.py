"""The arithmetic of the optimizer study, and the steps that it shortens."""

import json
import math
import re

import pytest

from study import changes
from study.drawn import DRAWS, Drawn, geometric
from study.launches import Run
from study.patterns import PATTERNS, pattern_of, rewrites
from study.steps import CHIPS, TENSOR, all_models, shortened, weight_of

STEPS = CHIPS[0].steps(all_models())


@pytest.mark.parametrize("step", STEPS, ids=all_models())
def test_a_shortened_step_stands_for_every_entry_and_reads_only_what_exists(step):
    short = shortened(step)
    whole = sum(
        item.get("repeat", 1) * len(item.get("sequence", [item])) for item in step["sequence"]
    )
    assert sum(map(weight_of, short["sequence"])) == whole
    known = set(short["tensors"])
    for entry in short["sequence"]:
        read = json.dumps([entry.get(key) for key in ("in", "copy", "into")])
        assert set(TENSOR.findall(read)) <= known
        known.add(entry.get("out"))


def test_means_are_taken_within_a_draw():
    assert geometric([Drawn((1, 4, 1)), Drawn((4, 1, 9))]).values == pytest.approx((2, 2, 3))


def test_an_answer_needs_all_draws_and_more_than_a_tie():
    assert Drawn((1.2, 1.01)).answer() == "yes"
    assert Drawn((1.2, 0.99)).answer() == "unsure"
    assert Drawn((1.004, 0.9)).answer() == "no"


def test_a_saving_shows_its_range_from_least_to_most():
    assert Drawn((0.75, 0.8, 0.7)).saved() == "25% (20 to 30)"


def launch(op, us, entry=0, repeats=1, role="copy"):
    module = f"{entry} {repeats}"
    return {"op": op, "us": us, "module": module, "role": role}


def test_a_launch_counts_for_its_repeats():
    run = Run([launch("Slice", 2), launch("Add", 3, entry=1, repeats=10, role="op")])
    assert run.times == {"copy_us": 2, "device_us": 32}


def test_parts_of_a_gain_weigh_each_model_as_the_geometric_mean_does():
    def runs(*kernels):
        return [Run(list(kernels))] * (DRAWS + 1)

    cann = {
        "a": runs(launch("Slice", 500), launch("Transpose", 300)),
        "b": runs(launch("Slice", 2)),
    }
    ours = {"a": runs(launch("AsStrided", 100)), "b": runs(launch("AsStrided", 1))}
    parts = changes.parts(cann, ours, changes.by_launches)
    assert parts[changes.FEWER].nominal == pytest.approx(math.log(8) / math.log(16))
    assert parts[changes.OTHER].nominal == pytest.approx(math.log(2) / math.log(16))


def test_each_pattern_has_lines_in_the_built_in_steps_and_its_rewrite():
    lines = set(re.findall(r'"line": "([^"]+)"', json.dumps(STEPS)))
    assert set(PATTERNS) <= set(map(pattern_of, lines))
    assert {case["name"] for case in rewrites()} == {
        f"{model}, {side}"
        for pattern in PATTERNS
        for model in pattern.rewrites
        for side in ("before", "after")
    }
