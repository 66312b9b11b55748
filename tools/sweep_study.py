#!/usr/bin/env python3
"""Regenerates the worked study in docs/sweeps.md, and its plots."""

import json
import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import fsum
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHIP = "910b2"
KNOBS = {"ub.kib": [96, 192, 384], "l2.line_bytes": [128, 256, 512], "dma.max_dims": [2, 3, 5]}
PLANNERS = ["cann", "fused"]
DRAWS = 4
TIE_MARGIN = 0.005  # as in the reports

Values = dict[str, list[int]]
Point = tuple[int, ...]
# Device time, weighted by count, for each model.
Times = dict[str, float]


@dataclass
class Gain:
    """What another value of one knob does."""

    value: int
    before: Times
    after: Times

    def saved(self, without: str = "") -> float:
        models = self.before.keys() - {without}
        return 1 - fsum(self.after[m] for m in models) / fsum(self.before[m] for m in models)

    def main_model(self) -> str:
        return max(self.before, key=lambda model: self.before[model] - self.after[model])


Gains = dict[str, Gain]


def npusim(*arguments: object) -> str:
    command = [str(part) for part in (ROOT / "build/npusim", *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def write_workload(path: Path) -> int:
    """Matmul operands stay out of the totals, so they need not be simulated."""
    files = sorted((ROOT / "testbench/workload/builtin").glob("*.jsonl"))
    views = [file for file in files if not file.stem.endswith("_step")]
    lines = [line for file in views for line in file.read_text().splitlines()]
    kept = [line for line in lines if not json.loads(line).get("matmul_operand")]
    path.write_text("\n".join(kept))
    return len(kept)


def sweep(workload: Path, knobs: Values, *options: object) -> list[dict[Point, Times]]:
    """The nominal run, then each draw."""
    out = workload.with_name("rows.jsonl")
    out.unlink(missing_ok=True)
    vary = [f"--vary={knob}={','.join(map(str, values))}" for knob, values in knobs.items()]
    rows = npusim("sweep", workload, "--timing-only", "--json", "--out", out, *vary, *options)
    draws: dict[int, dict[Point, Times]] = defaultdict(dict)
    for row in map(json.loads, rows.splitlines()):
        point = tuple(row[knob] for knob in knobs)
        times = draws[row["draw"]].setdefault(point, defaultdict(float))
        times[row["name"].split("/")[0]] += row["count"] * row["device_us"]
    return list(draws.values())


def gains(workload: Path, today: dict[str, int], knobs: Values, *options: object) -> list[Gains]:
    """In the nominal run and each draw, every knob's best of these values other than today's."""
    unmoved = sweep(workload, {knob: [today[knob]] for knob in knobs}, *options)
    found: list[Gains] = [{} for _ in unmoved]
    for knob, values in knobs.items():
        moved = sweep(workload, {knob: [v for v in values if v != today[knob]]}, *options)
        for draw, points in enumerate(moved):
            (before,) = unmoved[draw].values()
            choices = (Gain(value, before, after) for (value,), after in points.items())
            found[draw][knob] = max(choices, key=Gain.saved)
    return found


def beats(found: Gains, knob: str, other: str) -> bool:
    return (1 + TIE_MARGIN) * (1 - found[knob].saved()) <= 1 - found[other].saved()


def findings(planner: str, base: Gains, draws: list[Gains], today: dict[str, int]) -> str:
    order = sorted(KNOBS, key=lambda knob: -base[knob].saved())
    first = base[order[0]]
    clear = [pair for pair in combinations(order, 2) if beats(base, *pair)]
    leads = sum(all(beats(draw, order[0], other) for other in order[1:]) for draw in draws)
    holds = sum(all(beats(draw, *pair) for pair in clear) for draw in draws)
    ties = "".join(f" `{a}` and `{b}` are tied." for a, b in pairwise(order) if (a, b) not in clear)
    ranking = f" The order holds in {holds}." if clear else ""
    lines = [
        f"With `{planner}`, `{order[0]}` buys most. It beats the others in {leads} of {DRAWS} "
        f"draws.{ranking}{ties} Of the models, `{first.main_model()}` gains most; without it the "
        f"saving is {first.saved(without=first.main_model()):z.1%}.",
        "",
        "| Knob | Today | Best other value | Time saved | Over the draws |",
        "|---|--:|--:|--:|--:|",
    ]
    for knob in order:
        saved = [draw[knob].saved() for draw in [base, *draws]]
        lines.append(
            f"| `{knob}` | {today[knob]} | {base[knob].value} | {base[knob].saved():z.1%} "
            f"| {min(saved):z.1%} to {max(saved):z.1%} |"
        )
    return "\n".join([textwrap.fill(lines[0], 100), *lines[1:]])


def save_plots(workload: Path) -> None:
    """The report's first two charts: the ranking, and time against the knob that leads it."""
    report = workload.with_name("report.html")
    sweep(workload, KNOBS, "--html", report)
    charts = re.findall(r"<svg.*?</svg>", report.read_text(), flags=re.DOTALL)
    for name, chart in zip(["sweep-ranking", "sweep-first-knob"], charts, strict=False):
        (ROOT / f"docs/images/{name}.svg").write_text(chart + "\n")


def main() -> None:
    today = json.loads(npusim("chips", CHIP, "--json"))
    with tempfile.TemporaryDirectory() as folder:
        workload = Path(folder) / "models.jsonl"
        views = write_workload(workload)
        parts = [f"{views} views on `{CHIP}@{today['hash']}`, with {DRAWS} draws."]
        for planner in PLANNERS:
            (base,) = gains(workload, today, KNOBS, "--planner", planner)
            best = {knob: [gain.value] for knob, gain in base.items()}
            _, *draws = gains(workload, today, best, "--planner", planner, "--draws", DRAWS)
            parts.append(findings(planner, base, draws, today))
        save_plots(workload)

    page = ROOT / "docs/sweeps.md"
    before, _, after = page.read_text().split("<!-- generated -->")
    page.write_text("<!-- generated -->".join([before, "\n" + "\n\n".join(parts) + "\n", after]))


if __name__ == "__main__":
    main()
