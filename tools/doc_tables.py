#!/usr/bin/env python3
"""Writes the docs' reference tables from the program's output: doc_tables.py NPUSIM [--check]"""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
PRESET_COLUMNS = {
    "Vector cores": "vector.cores",
    "Cube cores": "cube.cores",
    "MHz": "clock_mhz",
    "UB KiB": "ub.kib",
    "L2 MiB": "l2.mib",
    "Memory GiB": "hbm.gib",
    "Peak GB/s": "hbm.gb_per_s",
    "Unaligned moves": "dma.unaligned",
}
# A chip file's line is `KEY = VALUE  # MEANING (UNIT; ORIGIN; RANGE)`. Only the origin is sure.
PARAMETER = re.compile(
    r"^\w+ = (\S+) +# (.+) \((?:([^;()]+); )?(\w+)(?:; (\S+ to \S+))?\)$", re.MULTILINE
)


def npusim(*arguments: str) -> str:
    return subprocess.check_output([sys.argv[1], *arguments], text=True)


def table(titles: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (titles, ["---"] * len(titles), *rows))


def presets() -> str:
    chips = map(json.loads, npusim("chips", "--json").splitlines())
    keys = PRESET_COLUMNS.values()
    rows = ([f"`{chip['name']}`", *(json.dumps(chip[key]) for key in keys)] for chip in chips)
    return table(["Preset", *PRESET_COLUMNS], rows)


def parameters() -> str:
    chip = json.loads(npusim("chips", "910b2", "--json"))
    del chip["name"], chip["hash"]
    lines = zip(chip, PARAMETER.findall(npusim("chips", "910b2")), strict=True)
    rows = (
        [f"`{key}`", value, drawn, unit, origin, text]
        for key, (value, text, unit, origin, drawn) in lines
    )
    return table(["Key", "910b2", "Range", "Unit", "Origin", "Meaning"], rows)


def update(page: Path, name: str, text: str) -> None:
    marker = f"<!-- {name}: written by ./dev docs -->\n"
    before, old, after = page.read_text().split(marker)
    new = f"\n{text}\n"
    if "--check" not in sys.argv:
        page.write_text(marker.join([before, new, after]))
    elif old != new:
        sys.exit(f"The {name} in {page} are out of date: run ./dev docs")


if __name__ == "__main__":
    update(DOCS / "chips.md", "presets", presets())
    update(DOCS / "chips.md", "parameters", parameters())
    update(DOCS / "traces.md", "counters", npusim("explain", "--counters"))
