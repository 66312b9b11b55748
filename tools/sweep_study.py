#!/usr/bin/env python3
"""Regenerates the worked study in docs/sweeps.md, and its plots."""

import json
import random
import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from math import fsum
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHIP = "910b2"
KNOBS = {"ub.kib": [96, 192, 384], "l2.line_bytes": [128, 256, 512], "dma.max_dims": [2, 3, 5]}
PLANNERS = ["cann", "fused"]
DRAWS = 4
SPREAD = 0.3

Values = dict[str, list[int]]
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


def npusim(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(part) for part in (ROOT / "build/npusim", *arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_workload(path: Path) -> int:
    """Matmul operands stay out of the totals, so they need not be simulated."""
    files = sorted((ROOT / "testbench/workload/builtin").glob("*.jsonl"))
    views = [file for file in files if not file.stem.endswith("_step")]
    lines = [line for file in views for line in file.read_text().splitlines()]
    kept = [line for line in lines if not json.loads(line).get("matmul_operand")]
    path.write_text("\n".join(kept))
    return len(kept)


def sweep(workload: Path, knobs: Values, *options: object) -> dict[tuple[int, ...], Times]:
    out = workload.with_name("rows.jsonl")
    out.unlink(missing_ok=True)
    vary = [f"--vary={knob}={','.join(map(str, values))}" for knob, values in knobs.items()]
    done = npusim("sweep", workload, "--timing-only", "--json", "--out", out, *vary, *options)
    if done.returncode:
        raise SystemExit(done.stderr)
    times: dict[tuple[int, ...], Times] = defaultdict(lambda: defaultdict(float))
    for row in map(json.loads, done.stdout.splitlines()):
        model = row["name"].split("/")[0]
        times[tuple(row[knob] for knob in knobs)][model] += row["count"] * row["device_us"]
    return times


def gains(workload: Path, today: dict[str, int], knobs: Values, *options: object) -> Gains:
    """For each knob, the best of these values other than today's."""
    (before,) = sweep(workload, {knob: [today[knob]] for knob in knobs}, *options).values()
    found = {}
    for knob, values in knobs.items():
        times = sweep(workload, {knob: [v for v in values if v != today[knob]]}, *options)
        found[knob] = max((Gain(v, before, after) for (v,), after in times.items()), key=Gain.saved)
    return found


def uncertain_constants() -> dict[str, float]:
    """The fitted and assumed parameters, as the comments of the chip's file mark them."""
    values = json.loads(npusim("chips", CHIP, "--json").stdout)
    section, constants = "", {}
    for line in npusim("chips", CHIP).stdout.splitlines():
        if line.startswith("["):
            section = line.strip("[]") + "."
        elif line.endswith(("fitted)", "assumed)")):
            key = section + line.split()[0]
            if not isinstance(values[key], bool):
                constants[key] = values[key]
    return constants


def moved(constants: dict[str, float], seed: int) -> list[str]:
    """Each constant goes up or down at random; one that can take neither value stays."""
    chance = random.Random(seed)
    settings: list[str] = []
    for key, value in constants.items():
        factors = chance.sample([1 - SPREAD, 1 + SPREAD], 2)
        for candidate in (c for f in factors for c in (value * f, round(value * f))):
            setting = f"--set={key}={candidate:.6g}"
            if npusim("chips", CHIP, *settings, setting).returncode == 0:
                settings.append(setting)
                break
    return settings


def ranking(found: Gains) -> list[str]:
    return sorted(KNOBS, key=lambda knob: -found[knob].saved())


def findings(planner: str, base: Gains, draws: list[Gains], today: dict[str, int]) -> str:
    order = ranking(base)
    first = base[order[0]]
    lines = [
        f"With `{planner}`, `{order[0]}` buys most. It stays first in "
        f"{sum(ranking(d)[0] == order[0] for d in draws)} of {DRAWS} draws, and the whole order "
        f"holds in {sum(ranking(d) == order for d in draws)} of them. Of the models, "
        f"`{first.main_model()}` gains most; without it the saving is "
        f"{first.saved(without=first.main_model()):z.1%}.",
        "",
        "| Knob | Today | Best other value | Time saved | Over the draws |",
        "|---|--:|--:|--:|--:|",
    ]
    for knob in order:
        saved = [draw[knob].saved() for draw in draws]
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
    today = json.loads(npusim("chips", CHIP, "--json").stdout)
    constants = uncertain_constants()
    draws = [moved(constants, seed) for seed in range(DRAWS)]
    with tempfile.TemporaryDirectory() as folder:
        workload = Path(folder) / "models.jsonl"
        views = write_workload(workload)
        parts = [
            f"{views} views on `{CHIP}@{today['hash']}`; {len(constants)} constants are fitted or "
            f"assumed, and there are {DRAWS} draws."
        ]
        for planner in PLANNERS:
            base = gains(workload, today, KNOBS, "--planner", planner)
            best = {knob: [gain.value] for knob, gain in base.items()}
            others = [gains(workload, today, best, "--planner", planner, *draw) for draw in draws]
            parts.append(findings(planner, base, others, today))
        save_plots(workload)

    page = ROOT / "docs/sweeps.md"
    before, _, after = page.read_text().split("<!-- generated -->")
    page.write_text("<!-- generated -->".join([before, "\n" + "\n\n".join(parts) + "\n", after]))


if __name__ == "__main__":
    main()
