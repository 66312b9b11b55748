#!/usr/bin/env python3
"""Compares our programs for the asc-devkit's examples with their measured times.

program_timings.py NPUSIM ROWS, where ROWS is program_timings.jsonl. Other rows are left out.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).parent.parent / "tests/benchmarks/published_programs.asc"
TICK_US = 1 / 50

# The rows do not say where the operands lie. These are the three layouts whose times are published.
CLEAN, READS_MEET, WRITE_MEETS_READ = (0x4100, 0x10000), (0x4000, 0x10000), (0x4100, 0x8120)
BANK_LAYOUTS = {2: READS_MEET, 3: READS_MEET, 5: WRITE_MEETS_READ, 7: WRITE_MEETS_READ}
# Passes, parts, whether all blocks read all rows, and the stagger.
READINGS = {5: (4, 1, 0, 0), 6: (4, 4, 0, 0), 7: (1, 1, 1, 0), 8: (1, 1, 1, 1)}


def arguments(row: dict[str, Any]) -> list[Any]:
    example, number = row["name"].split("/")
    scenario, blocks, shape, tiling = int(number), row["blocks"], row["shape"], row["tiling"]
    if example == "add_hp":
        # From scenario 4 on there are two buffers; from 5 on, loads bypass L2; 6 avoids conflicts.
        steps = (1 + (scenario >= 4), int(scenario >= 5), 256 * (scenario == 6))
        kernel = "add" if scenario else "add_by_element"
        return [kernel, blocks, math.prod(shape), tiling["elements_per_tile"], *steps]
    if example == "nd2nz":
        return ["nd_to_nz", blocks, shape[0], *tiling["tile"], tiling["nz_stride_blocks"]]
    if example == "bank_ub":
        return ["add_in_place", blocks, *shape, tiling["adds"], *BANK_LAYOUTS.get(scenario, CLEAN)]
    return ["read_matrix", blocks, *shape, *tiling["tile"], *READINGS.get(scenario, (1, 1, 0, 0))]


def simulated_us(npusim: str, program: Path, row: dict[str, Any]) -> float:
    launches = program.with_suffix(".jsonl")
    command = [npusim, "exec", "--chip", "910b1", "--out", launches, program, *arguments(row)]
    ticks = subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout
    return int(ticks) * TICK_US if ticks else float(json.loads(launches.read_text())["us"])


def main(npusim: str, rows: str) -> None:
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "published_programs"
        subprocess.run([f"{npusim}-cc", SOURCE, "-o", program], check=True)
        for row in map(json.loads, Path(rows).read_text().splitlines()):
            if not row["source"].endswith("asc-devkit"):
                continue
            us = simulated_us(npusim, program, row)
            errors.append(us / row["measured_us"] - 1)
            times = f"{us:12.2f} us against {row['measured_us']:12.2f}"
            print(f"{row['name']:12} {times} {errors[-1]:+7.1%}")
    print(f"{len(errors)} rows, median error {statistics.median(map(abs, errors)):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
