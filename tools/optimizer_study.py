#!/usr/bin/env python3
"""Regenerates docs/optimizer-study.md: optimizer_study.py [PATH_OF_NPUSIM]."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/optimizer-study.md"
NPUSIM = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/npusim")
CHIP = "910b2"

# The rows of `npusim compare`, one for each view.
Views = list[dict[str, Any]]


def simulate(l2: str) -> Views:
    command = [NPUSIM, "compare", "all", "--planner", "cann", "--chip", CHIP, "--l2", l2]
    output = subprocess.check_output([*command, "--json", "--summary", "--timing-only"], text=True)
    return [row for row in map(json.loads, output.splitlines()) if row["kind"] == "view"]


def total(views: Views, field: str = "device_us") -> float:
    return float(sum(view["count"] * view[field] for view in views))


def grouped(views: Views, key: Callable[[dict[str, Any]], str]) -> dict[str, Views]:
    groups: dict[str, Views] = {}
    for view in views:
        groups.setdefault(key(view), []).append(view)
    return groups


def table(titles: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(titles) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows))


def model_row(name: str, states: list[Views]) -> list[str]:
    return [
        name,
        " / ".join(f"{total(views):,.0f}" for views in states),
        " / ".join(f"{total(views) / total(views, 'bound_us'):.2f}" for views in states),
        " / ".join(f"{total(views, 'unmeasured_us') / total(views):.0%}" for views in states),
    ]


def models_table(states: list[Views]) -> str:
    models = [grouped(views, lambda view: str(view["name"]).split("/")[0]) for views in states]
    rows = [model_row(f"`{name}`", [model[name] for model in models]) for name in models[0]]
    rows.append([f"**{cell}**" for cell in model_row("all", states)])
    return table(["One pass of", "Device time, µs", "Over the bound", "Unmeasured"], rows)


def plans_table(cold: Views) -> str:
    plans = grouped(cold, lambda view: str(view["steps"]))
    ranked = sorted(plans.items(), key=lambda item: -total(item[1]))
    rows = ([plan, str(len(v)), f"{total(v) / total(cold):.0%}"] for plan, v in ranked)
    return table(["Plan", "Views", "Share of the time"], rows)


def page(cold: Views, warm: Views) -> str:
    return f"""# What the vendor's optimizer costs

<!-- Written by tools/optimizer_study.py. Edit that, then run ./dev study. -->

This page gives the simulated time of the copies that `cann` plans for the built-in models.

It gives no verdict on other planners; [`npusim compare`](planners.md#comparing-planners) sets them
side by side.

**Method.** `./dev study` runs `npusim compare --timing-only` on a {CHIP} and writes this page. It
takes {len(cold)} views, weighs each by its `count` and leaves out matmul operands. The times are of
the copies alone, as eager launches with cold code, not of whole models.

## By model

Pairs of figures are cold / warm L2. The bound is one empty launch for each copy, plus its bytes at
peak rates. The last column is the share of the time on paths that no measurement covers.

{models_table([cold, warm])}

## By plan

With a cold L2:

{plans_table(cold)}
"""


if __name__ == "__main__":
    PAGE.write_text(page(simulate("cold"), simulate("warm")))
    print(f"Wrote {PAGE.relative_to(ROOT)}.")
