#!/usr/bin/env python3
"""Fails on an include that breaks the layering of docs/architecture.md. Run it from the root."""

import graphlib
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

# From the top. A folder includes only itself and the rows below its own; a sub-folder that is not
# named here counts as its parent.
ROWS = [
    ["testbench"],
    ["testbench/programs"],
    ["testbench/cli", "testbench/python"],
    ["testbench/studies"],
    ["testbench/report"],
    ["testbench/run"],
    ["testbench/reference"],
    ["testbench/workload"],
    ["host_rt/acl"],
    ["host_rt"],
    ["kernels/vendor", "kernels/fused", "kernels/compute"],
    ["kernels/ascendc"],
    ["kernels/lib"],
    ["kernels"],
    ["npu_model"],
    ["traces"],
    ["base"],
]
DEPTH = {Path(layer): depth for depth, row in enumerate(ROWS) for layer in row}
SYSTEMC = re.compile(r"systemc|sysc/|tlm")
# The reference must not share a mistake with the code that it judges.
JUDGED = ("kernels/", "host_rt/planners/")
PLAIN_DATA = {"kernels/launch_mode.hpp", "kernels/op.hpp", "host_rt/planners/planner.hpp"}

# For each file, the names that it includes.
Includes = dict[str, list[str]]


def read_includes() -> Includes:
    tops = {layer.parts[0] for layer in DEPTH}
    paths = sorted(path for top in tops for path in Path(top).rglob("*"))
    return {
        str(path): re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
        for path in paths
        if path.suffix in (".cpp", ".hpp", ".h", ".def")
    }


def layer_of(file: str) -> Path:
    return next(folder for folder in Path(file).parents if folder in DEPTH)


def wrong_directions(includes: Includes) -> Iterator[str]:
    for file, names in includes.items():
        for name in names:
            if name in includes:
                own, other = layer_of(file), layer_of(name)
                if other != own and DEPTH[other] <= DEPTH[own]:
                    yield f"{file} includes {name}, but {other} is not below {own}"
            elif "include" in Path(file).parts:
                continue  # users' programs find these headers from that folder
            elif Path(name).is_file() or (Path(file).parent / name).is_file():
                yield f"{file} includes {name}, which is not a layer's file named from the root"


def circles(includes: Includes) -> Iterator[str]:
    uses: dict[Path, dict[Path, str]] = {Path(file).parent: {} for file in includes}
    for file, names in includes.items():
        for name in names:
            if name in includes and Path(name).parent != Path(file).parent:
                uses[Path(file).parent][Path(name).parent] = f"{file} includes {name}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        folders = error.args[1]  # each is used by the next
        steps = (uses[user][used] for used, user in pairwise(folders))
        yield "folders include each other: " + "; ".join(steps)


def reached(includes: Includes, file: str, opaque: set[str]) -> list[str]:
    """What a file includes, directly or not, without looking at or into the opaque headers."""
    found = [file]
    for user in found:
        found += sorted(set(includes.get(user, ())) - opaque - set(found))
    return found[1:]


def leaks(includes: Includes) -> Iterator[str]:
    for file in includes:
        if not file.startswith("npu_model/"):
            for name in filter(SYSTEMC.match, reached(includes, file, set())):
                yield f"{file} reaches <{name}>, but SystemC stays inside npu_model"
        if file.startswith("testbench/reference/"):
            for name in reached(includes, file, PLAIN_DATA):
                if name.startswith(JUDGED):
                    yield f"{file} reaches {name}, but the reference shares no code with it"


if __name__ == "__main__":
    tree = read_includes()
    sys.exit("\n".join([*wrong_directions(tree), *circles(tree), *leaks(tree)]) or None)
