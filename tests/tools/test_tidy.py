"""tools/tidy.py finds in a unity unit's members what clang-tidy finds in a file alone."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = "#pragma once\nnamespace library {\nint answer();\n}\n"
SOUND = '#include "library.hpp"\nusing library::answer;\nint first() { return answer(); }\n'


def tidy(root: Path, code: str, in_unit: bool = True) -> subprocess.CompletedProcess[str]:
    first, second, unit = root / "first.cpp", root / "second.cpp", root / "Unity/unit.cxx"
    shutil.copy(ROOT / ".clang-tidy", root)
    (root / "library.hpp").write_text(LIBRARY)
    first.write_text(SOUND)
    second.write_text(f'#include "library.hpp"\n{code}\n')
    unit.parent.mkdir()
    unit.write_text(f'#include "{first}"\n' + in_unit * f'#include "{second}"\n')
    entry = {"directory": str(root), "file": str(unit), "command": f"c++ -c {unit}"}
    (root / "compile_commands.json").write_text(json.dumps([entry]))
    command = [ROOT / "tools/tidy.py", "clang-tidy-22", root, first, second]
    return subprocess.run(command, capture_output=True, text=True)


def test_sound_files_pass(tmp_path: Path) -> None:
    result = tidy(tmp_path, "namespace lib = library;\nint second() { return lib::answer(); }")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("in_unit", [True, False])
@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("int* pointer = 0;", "modernize-use-nullptr"),
        ("int BadName();", "readability-identifier-naming"),
        ("#define TWICE(x) x * 2", "bugprone-macro-parentheses"),
        ('#include "library.hpp"', "readability-duplicate-include"),
        ("using library::answer;  // answer\nint second = library::answer();", "never used"),
        ("namespace lib = library;", "never used"),
        ("int second = undeclared;", "undeclared identifier"),
    ],
)
def test_a_fault_is_found(tmp_path: Path, code: str, complaint: str, in_unit: bool) -> None:
    result = tidy(tmp_path, code, in_unit)
    assert result.returncode == 1
    assert complaint in result.stderr
