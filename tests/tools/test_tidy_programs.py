"""tools/tidy_programs.py reads Ascend C, and finds faults in it."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(("value", "status"), [("nullptr", 0), ("0", 1)])
def test_a_fault_after_a_launch_is_found_at_its_line(tmp_path, value, status):
    headers = tmp_path / "lib/npusim/include"
    headers.mkdir(parents=True)
    (headers / "kernel").symlink_to(ROOT / "kernels/ascendc/include")
    source = tmp_path / "program.asc"
    source.write_text(
        "__global__ __vector__ void kernel(GM_ADDR) {}\n"
        f"int main() {{ kernel<<<1,\nnullptr, nullptr>>>({value}); }}\n"
    )
    command = [ROOT / "tools/tidy_programs.py", "clang-tidy-22", tmp_path, source]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status
    assert ("program.asc:3:21: error: use nullptr" in result.stderr) == bool(status)
