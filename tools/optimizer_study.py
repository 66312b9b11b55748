#!/usr/bin/env python3
"""Regenerates docs/optimizer-study.md and its picture: optimizer_study.py [PATH_OF_NPUSIM]."""

import json
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/optimizer-study.md"
PICTURE = ROOT / "docs/images/optimizer-study.svg"
NPUSIM = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/npusim")
CHIP = "910b2"
STATES = ("cold", "warm")
COSTLY = "fused, costly set-up"
CHOOSY = "the faster of that and cann"
WAYS = ("best-stock", "fused", COSTLY)
SWITCHES = {
    "cann-no-white-list": "Drop the white list",
    "cann-no-64-rule": "Drop the 64-element rule",
    "cann-no-bool-detour": "Broadcast bool directly",
    "cann-merge-axes": "Merge axes first",
    "as-strided": "Drop the optimizer: always AsStrided or ViewCopy",
}
TIE = 0.02  # times closer than this count as equal

Row = dict[str, Any]


@dataclass
class Results:
    """The rows of `npusim compare` for one L2 state, by view and then by planner."""

    views: dict[str, dict[str, Row]]

    def total(self, planner: str, field: str = "device_us") -> float:
        return float(sum(v[planner]["count"] * v[planner][field] for v in self.views.values()))

    def speedup(self, planner: str, field: str = "device_us") -> float:
        return self.total("cann", field) / self.total(planner, field)

    def grouped(self, key: Callable[[Row], str]) -> dict[str, "Results"]:
        groups: dict[str, Results] = {}
        for name, view in self.views.items():
            groups.setdefault(key(view["cann"]), Results({})).views[name] = view
        return groups

    def by_model(self) -> dict[str, "Results"]:
        return self.grouped(lambda row: str(row["name"]).split("/")[0])


def npusim(*arguments: str, text: str = "") -> str:
    return subprocess.check_output([NPUSIM, *arguments], input=text, text=True)


def read_cases(files: Iterable[Path]) -> list[Row]:
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def compare(cases: list[Row], l2: str, planners: list[str], *options: str) -> Results:
    print(f"{l2} L2: {', '.join(planners)} {' '.join(options)}", file=sys.stderr)
    output = npusim(
        *("compare", "-", "--json", "--summary", "--timing-only", "--chip", CHIP, "--l2", l2),
        *("--planner", ",".join(planners), *options),
        text="".join(json.dumps(case) + "\n" for case in cases),
    )
    results = Results({})
    for row in map(json.loads, output.splitlines()):
        if row["kind"] == "view":
            results.views.setdefault(row["name"], {})[row["planner"]] = row
    return results


def study_models(l2: str, extra_cycles: int) -> Results:
    cases = read_cases(sorted((ROOT / "testbench/workload/builtin").glob("*.jsonl")))
    results = compare(cases, l2, ["cann", "best-stock", "fused", "best", *SWITCHES])
    costly = compare(cases, l2, ["fused"], "--set", f"setup.fused_extra_cycles={extra_cycles}")
    for name, view in results.views.items():
        view[COSTLY] = costly.views[name]["fused"]
        view[CHOOSY] = min(view[COSTLY], view["cann"], key=lambda row: row["device_us"])
    return results


def study_rules(l2: str) -> Results:
    cases = read_cases([ROOT / "tests/testbench/planners/cann_plans.jsonl"])
    cases = [case for case in cases if case["name"].startswith(("white-list/", "rule-64/"))]
    planners = ["cann", "as-strided", "cann-no-white-list", "cann-no-64-rule", "fused"]
    return compare(cases, l2, planners)


def table(titles: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(titles) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows))


def both(states: list[Results], figure: Callable[[Results], float], spec: str = ".2f") -> str:
    return " / ".join(format(figure(results), spec) for results in states)


def speedups(states: list[Results], planner: str, field: str = "device_us") -> str:
    return both(states, lambda results: results.speedup(planner, field))


def model_row(name: str, states: list[Results]) -> list[str]:
    return [
        name,
        both(states, lambda results: results.total("cann"), ",.0f"),
        both(states, lambda results: results.total("cann") / results.total("cann", "bound_us")),
        *(speedups(states, way) for way in WAYS),
    ]


def models_table(states: list[Results]) -> str:
    models = [results.by_model() for results in states]
    rows = [model_row(f"`{name}`", [model[name] for model in models]) for name in models[0]]
    rows.append([f"**{cell}**" for cell in model_row("all", states)])
    return table(["One pass of", "`cann`, µs", "`cann` over the bound", *WAYS], rows)


def losses_table(cold: Results) -> str:
    def row(steps: str, group: Results) -> list[str]:
        return [
            steps,
            str(len(group.views)),
            f"{group.total('cann') / cold.total('cann'):.0%}",
            *(f"{group.speedup(way):.2f}" for way in WAYS),
        ]

    groups = cold.grouped(lambda cann: str(cann["steps"]))
    ranked = sorted(groups.items(), key=lambda item: -item[1].total("cann"))
    return table(["`cann`'s plan", "Views", "Share of its time", *WAYS], (row(*g) for g in ranked))


def judge_rule(name: str, states: list[Results]) -> list[str]:
    """Both rules choose AsStrided, so each is judged by AsStrided against the plan it displaces."""
    view = states[0].views[name]
    chains = [
        p for p in ("cann-no-white-list", "cann-no-64-rule") if view[p]["steps"] != "AsStrided"
    ]
    start = [f"`{name}`", str(view["cann"]["rule"])]
    if not chains:
        return [*start, "nothing: the 64-element rule chooses the same", "", ""]
    chain_us, strided_us = (
        [float(results.views[name][planner]["device_us"]) for results in states]
        for planner in (chains[0], "as-strided")
    )
    ratios = [chain / strided for chain, strided in zip(chain_us, strided_us, strict=True)]
    applies = view["cann"]["steps"] == "AsStrided"
    if min(ratios) > 1 + TIE:
        finding = "pays off" if applies else "would pay off, but misses"
    elif max(ratios) < 1 - TIE:
        finding = "costs time" if applies else "rightly misses"
    else:
        finding = "no clear winner"
    return [
        *start,
        finding,
        *(" / ".join(f"{us:,.1f}" for us in t) for t in (strided_us, chain_us)),
    ]


def rules_table(states: list[Results]) -> str:
    titles = ["View", "`cann`'s rule", "The special rule", "AsStrided, µs", "Slice + Transpose, µs"]
    return table(titles, (judge_rule(name, states) for name in states[0].views), text_columns=3)


def change_row(planner: str, change: str, states: list[Results]) -> list[str]:
    overall = [results.speedup(planner) for results in states]
    ratios = [
        view["cann"]["device_us"] / view[planner]["device_us"]
        for results in states
        for view in results.views.values()
    ]
    helps, hurts = max(ratios) > 1 + TIE, min(ratios) < 1 - TIE
    if max(overall) < 1 - TIE or (hurts and not helps):
        advice = "no"
    elif not helps:
        advice = "no effect here"
    elif not hurts:
        advice = "yes"
    else:
        advice = "yes, though some views lose" if min(overall) > 1 + TIE else "only for some views"
    return [change, advice, speedups(states, planner), f"{min(ratios):.2f} to {max(ratios):.2f}"]


def changes_table(states: list[Results]) -> str:
    changes = {
        **SWITCHES,
        "best-stock": "Always pick the best stock kernels",
        "fused": "Ship `fused` and its kernel",
        COSTLY: "Ship `fused`, if its set-up costs what Transpose's does",
        CHOOSY: "Ship that costly kernel, and use it only where it wins",
    }
    ranked = sorted(changes, key=lambda planner: -states[0].speedup(planner))
    rows = (change_row(planner, changes[planner], states) for planner in ranked)
    return table(["Change", "Worth it?", "Speed-up", "On single views"], rows, text_columns=2)


def picture(cold: Results) -> str:
    models = {**cold.by_model(), "all models": cold}
    colours = dict(zip(WAYS, ("#e69f00", "#0072b2", "#56b4e9"), strict=True))
    left, top, bar, pitch = 190, 66, 10, 38
    bottom = top + pitch * len(models)
    unit = 560 / max(1, *(model.speedup(way) for model in models.values() for way in WAYS))

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'

    def box(x: float, y: int, width: float, height: int, colour: str) -> str:
        return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'

    title = f"Speed-up over cann on one pass's strided copies (simulated {CHIP}, cold L2)"
    parts = [
        box(0, 0, 810, bottom + 28, "#fff"),
        text(16, 26, title, 'font-size="15" font-weight="600"'),
    ]
    for i, way in enumerate(WAYS):
        parts += [box(left + 110 * i, 42, 11, 11, colours[way]), text(left + 110 * i + 16, 52, way)]
    for row, (name, model) in enumerate(models.items()):
        y = top + pitch * row
        weight = 700 if model is cold else 400
        parts.append(text(left - 8, y + 19, name, f'text-anchor="end" font-weight="{weight}"'))
        for i, way in enumerate(WAYS):
            width = model.speedup(way) * unit
            parts.append(box(left, y + bar * i, width, bar - 1, colours[way]))
            label_x = left + (unit if unit - 40 < width < unit else width) + 5
            parts.append(
                text(label_x, y + bar * i + 8, f"{model.speedup(way):.2f}x", 'font-size="10"')
            )
    parts.append(box(left + unit, top - 4, 1, bottom - top + 4, "#1f2933"))
    parts.append(text(left + unit, bottom + 15, "cann", 'text-anchor="middle"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="810" height="{bottom + 28}" '
        'font-size="12" font-family="system-ui, Helvetica, Arial, sans-serif" fill="#1f2933">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def page(models: list[Results], rules: list[Results], setup: dict[str, int]) -> str:
    cold = models[0]

    def of_gain(field: str) -> str:
        return f"{cold.total('fused', field) / cold.total('fused', 'gain_us'):.0%}"

    def of_stock_gain(field: str) -> str:
        return f"{cold.total('best-stock', field) / cold.total('best-stock', 'gain_us'):.0%}"

    return f"""# Is the vendor's optimizer good?

<!-- Written by tools/optimizer_study.py. Edit that, then run ./dev study. -->

On the strided copies of the {len(cold.by_model())} built-in workloads, the speed-ups over `cann` in device time are:

| Way | What changes | Cold / warm L2 | With host launch costs |
|---|---|--:|--:|
| best-stock | only the choice among the stock kernels | {speedups(models, "best-stock")} | {speedups(models, "best-stock", "queued_us")} |
| fused | a new one-pass kernel, with Slice's set-up of {setup["slice_cycles"]:,} cycles | {speedups(models, "fused")} | {speedups(models, "fused", "queued_us")} |
| {COSTLY} | that kernel, with Transpose's set-up of {setup["transpose_cycles"]:,} cycles | {speedups(models, COSTLY)} | {speedups(models, COSTLY, "queued_us")} |

![Speed-up over cann for each model, three ways](images/{PICTURE.name})

These are simulated times of the copies alone, not of whole models. Of best-stock's gain,
{of_stock_gain("gain_unmeasured_us")} involves kernels that were never measured on a real chip, and of fused's {of_gain("gain_unmeasured_us")}. Such kernels
(AsStrided, ViewCopy, StridedSlice, FusedCopy) are our own code on the calibrated hardware model, and
they are assumed to share Slice's set-up cost. The vendor's versions may be slower, which would
shrink best-stock's gain and favour the special rules less. See [accuracy](accuracy.md) and [the planners](planners.md).

**Method.** `./dev study` runs `npusim compare --timing-only` on a {CHIP} and writes this page. It takes
{len(cold.views)} views, weighs each by its `count` and leaves out matmul operands. "All" is one pass of each
workload added up, so costly ones weigh more. Pairs of figures are cold / warm L2.

## What `cann` costs

The bound is one empty launch for each copy, plus its bytes at peak rates. The last three columns are
speed-ups.

{models_table(models)}

## Where it loses time

With a cold L2, {of_gain("gain_launches_us")} of fused's gain comes from fewer launches, {of_gain("gain_bytes_us")} from fewer bytes and {of_gain("gain_kernel_us")} from
the kernel, set-up included. Searching among all candidates (`best`) gives {cold.speedup("best"):.2f}x, against fused's {cold.speedup("fused"):.2f}x.

{losses_table(cold)}

## Do the special rules pay off?

The white list and the 64-element rule both put AsStrided in place of Slice and Transpose. Here are
both plans on each rule's own shapes, and on neighbours that differ in one extent. The views are in
`tests/testbench/planners/cann_plans.jsonl`. A warm L2 can be the slower one: a large copy must
first write back the source's dirty lines.

{rules_table(rules)}

## What to change

Each change stands alone, on all workloads. Times within {TIE:.0%} count as equal.

{changes_table(models)}
"""  # noqa: E501


def main() -> None:
    setup = tomllib.loads(npusim("chips", CHIP))["setup"]
    extra_cycles = max(setup["transpose_cycles"] - setup["slice_cycles"], 0)
    models = [study_models(l2, extra_cycles) for l2 in STATES]
    text = page(models, [study_rules(l2) for l2 in STATES], setup)
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text(picture(models[0]))
    PAGE.write_text(text)
    print(f"Wrote {PAGE.relative_to(ROOT)}. Speed-ups over cann, cold / warm L2:")
    for way in WAYS:
        print(f"  {way}: {speedups(models, way)}")


if __name__ == "__main__":
    main()
