#!/usr/bin/env python3
"""Runs clang-tidy on sources, a unity unit at a time: tidy.py CLANG_TIDY BUILD SOURCE..."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A unit itself, which ends in .cxx, rightly includes sources.
OUR_FILES = '--line-filter=[{"name": ".cpp"}, {"name": ".hpp"}]'
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
SHORT_NAME = re.compile(r"^(?:using [\w:]*::(\w+);|namespace (\w+) =)", re.MULTILINE)


def units(build: Path, sources: set[Path]) -> list[Path]:
    """The unity units that hold the sources, the largest first, then the sources in none."""
    members: dict[Path, set[Path]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"])
        if unit.parent.name == "Unity":
            included = re.findall(r'#include "(.+)"', unit.read_text())
            members[unit] = sources & {Path(name).resolve() for name in included}
    wanted = sorted(filter(members.get, members), key=lambda unit: -len(members[unit]))
    return wanted + sorted(sources.difference(*members.values()))


def unused_names(source: Path) -> Iterator[str]:
    """Stands in for misc-unused-using-decls and -alias-decls, which skip a unit's members."""
    code = COMMENT_OR_STRING.sub("", source.read_text())
    for declaration in SHORT_NAME.finditer(code):
        name = declaration[1] or declaration[2]
        if not re.search(rf"(?<![\w.])(?<!::){name}\b", code[declaration.end() :]):
            yield f"{source}: error: '{name}' is declared for use, and never used\n"


def main(clang_tidy: str, build: str, *names: str) -> None:
    def check(unit: Path) -> str:
        command = [clang_tidy, "--quiet", OUR_FILES, "-p", build, str(unit)]
        result = subprocess.run(command, capture_output=True, text=True)
        return f"{result.stdout}{result.stderr}{unit} failed\n" if result.returncode else ""

    sources = {Path(name).resolve() for name in names}
    findings = [finding for source in sorted(sources) for finding in unused_names(source)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings += pool.map(check, units(Path(build), sources))
    sys.exit("".join(findings) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
