#!/usr/bin/env python3
"""Compares kernel times with and without --rtl, on a workload's views of up to 4 MiB.

Exits with 1 if any kernel differs by more than 3%. Unknown options go to both runs of npusim.
"""

import argparse
import json
import statistics
import subprocess
import sys
from typing import Any

LARGEST_VIEW_BYTES = 4 << 20
LIMIT_PERCENT = 3.0


def run(command: list[str]) -> list[dict[str, Any]]:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} ended with status {done.returncode}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--npusim", default="build/npusim", help="the program")
    parser.add_argument("--workload", default="all", help="default: every built-in one")
    parser.add_argument("--rtl", default="0", help="the cores that use RTL (default: 0)")
    args, options = parser.parse_known_args()

    command = [args.npusim, "run", args.workload, "--timing-only", "--json", *options]
    views = [row for row in run(command) if row["output_bytes"] <= LARGEST_VIEW_BYTES]
    chosen = [f"--case={view['name']}" for view in views]
    rtl_views = run([*command, f"--rtl={args.rtl}", *chosen])

    differences = sorted(
        (100 * abs(rtl["cycles"] / model["cycles"] - 1), f"{view['name']}, {model['op']}")
        for view, rtl_view in zip(views, rtl_views, strict=True)
        for model, rtl in zip(view["kernels"], rtl_view["kernels"], strict=True)
    )
    if not differences:
        sys.exit("no view of that size launches a kernel")
    percents = [percent for percent, _ in differences]
    worst, where = differences[-1]
    print(
        f"{len(views)} views, {len(percents)} kernels, {percents.count(0)} equal to the cycle; "
        f"mean difference {statistics.mean(percents):.2f}%, largest {worst:.2f}% ({where})"
    )
    return int(worst > LIMIT_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
