#!/usr/bin/env python3
"""Runs clang-tidy on what only npusim-cc compiles: tidy_programs.py CLANG_TIDY BUILD SOURCE...

Clang sees each launch as a call, and stand-ins for what npusim-cc generates.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
LAUNCH = re.compile(r"<<<.*?>>>(?=\s*\()", re.DOTALL)
GENERATED_HEADER = re.compile(r'#include "(acl(?:nn|rtlaunch)_(\w+)\.h)"')
TILING_STRUCT = re.compile(r"BEGIN_TILING_DATA_DEF\((\w+)\)(.*?)END_TILING_DATA_DEF", re.DOTALL)
PREDEFINED = ["-D__global__=", "-D__CCE_AICORE__=220", "-D__NPU_ARCH__=2201", "-D__DAV_C220_VEC__"]
KERNEL_PRELUDE = """#include "npusim/operator_kernel.h"
#define TILING_DATA_FIELD_DEF(type, name) type name;
#define TILING_DATA_FIELD_DEF_ARR(type, count, name) type name[count];
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;
"""


def is_for_device(source: Path) -> bool:
    return source.suffix == ".asc" or source.parent.name == "op_kernel"


def prelude(source: Path) -> str:
    if source.parent.name != "op_kernel":
        return '#include "npusim/language.h"\n' if is_for_device(source) else ""
    host = "".join(file.read_text() for file in source.parent.with_name("op_host").iterdir())
    structs = TILING_STRUCT.findall(host)
    lines = [f"#define {name} int" for name in set(re.findall(r"DTYPE_\w+", source.read_text()))]
    lines += [f"struct {name} {{{fields}}};" for name, fields in structs]
    lines += [f"using NpusimTilingData = {name};" for name, _ in structs[-1:]]
    return KERNEL_PRELUDE + "\n".join(lines)


def write_stand_ins(source: Path, folder: Path) -> None:
    (folder / "prelude.h").write_text(prelude(source))
    nearby = "".join(file.read_text() for file in [source, *source.parent.glob("*.hpp")])
    for header, name in GENERATED_HEADER.findall(nearby):
        operator = "aclnn" + name.title().replace("_", "")
        functions = [operator, f"{operator}GetWorkspaceSize", f"aclrtlaunch_{name}"]
        declarations = "".join(f"int {function}(...);  // NOLINT\n" for function in functions)
        (folder / header).write_text(f'#include "aclnn/acl_meta.h"\n{declarations}')


def without_launches(file: Path) -> str:
    """It includes its neighbours by their names alone, and so finds their copies."""
    text = re.sub(rf'(?<=#include ")[\w/]+/{file.parent.name}/', "", file.read_text())
    return LAUNCH.sub(lambda launch: re.sub(r"\S", " ", launch[0]), text)


def check_api(clang_tidy: str, header: Path) -> str:
    """These include the rest of the vendor's API, whose folders have settings of their own."""
    command = [clang_tidy, "--quiet", str(header), "--", "-xc++", "-std=gnu++17"]
    result = subprocess.run([*command, f"-I{header.parents[1]}"], capture_output=True, text=True)
    return f"{result.stdout}{result.stderr}{header} failed\n" if result.returncode else ""


def check(clang_tidy: str, build: Path, source: Path) -> str:
    if source.suffix == ".h":
        return check_api(clang_tidy, source)
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_stand_ins(source, folder)
        copy = folder / (source.name if source.suffix == ".c" else "source.cpp")
        copy.write_text(without_launches(source))
        for header in source.parent.glob("*.hpp"):
            (folder / header.name).write_text(without_launches(header))
        command = [clang_tidy, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(copy)]
        command += ["--checks=-performance-no-int-to-ptr", "--"]  # GetPhyAddr gives a number
        command += [] if source.suffix == ".c" else ["-std=gnu++20", "-Wno-c++11-narrowing"]
        command += ["-include", "prelude.h", f"-isystem{folder}"]
        command += PREDEFINED * is_for_device(source)
        command += [f"-I{it}" for it in (source.parent, source.parent.with_name("op_kernel"), ROOT)]
        command += [f"-isystem{it}" for it in (build / "lib/npusim/include").iterdir()]
        result = subprocess.run(command, capture_output=True, text=True)
    findings = f"{result.stdout}{result.stderr}".replace(str(copy), str(source))
    return f"{findings}{source} failed\n" if result.returncode else ""


def main(clang_tidy: str, build: str, *names: str) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = pool.map(lambda name: check(clang_tidy, Path(build), ROOT / name), names)
    sys.exit("".join(findings) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
