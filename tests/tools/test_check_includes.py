"""tools/check_includes.py, on small trees that each break one rule."""

import subprocess
from pathlib import Path

import pytest

TOOL = Path(__file__).resolve().parents[2] / "tools/check_includes.py"

SOUND = {
    "base/a.hpp": ["vector"],
    "npu_model/clock.hpp": ["systemc", "base/a.hpp"],
    "npu_model/device.hpp": [],
    "npu_model/core/a.hpp": ["npu_model/memory/a.hpp", "npu_model/clock.hpp"],
    "npu_model/memory/a.hpp": ["npu_model/isa/a.hpp"],
    "npu_model/isa/a.hpp": [],
    "kernels/op.hpp": [],
    "kernels/kernel.hpp": ["kernels/op.hpp"],
    "kernels/lib/a.hpp": ["kernels/kernel.hpp"],
    "kernels/vendor/cast/a.hpp": ["kernels/lib/a.hpp"],
    "host_rt/a.hpp": ["npu_model/device.hpp"],
    "host_rt/planners/planner.hpp": ["kernels/kernel.hpp"],
    "host_rt/planners/axes.hpp": [],
    "testbench/workload/a.hpp": ["host_rt/planners/planner.hpp"],
    "testbench/reference/a.hpp": ["testbench/workload/a.hpp", "kernels/op.hpp"],
    "testbench/cli/a.hpp": ["testbench/reference/a.hpp"],
    "testbench/python/a.hpp": ["host_rt/a.hpp"],
    "testbench/main.cpp": ["testbench/cli/a.hpp"],
}


def check(root: Path, tree: dict[str, list[str]]) -> subprocess.CompletedProcess[str]:
    for file, names in tree.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text("".join(f'#include "{name}"\n' for name in names))
    return subprocess.run([TOOL], cwd=root, capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path: Path) -> None:
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "name", "complaint"),
    [
        ("traces/a.hpp", "npu_model/device.hpp", "npu_model is not below traces"),
        ("testbench/python/b.cpp", "testbench/cli/a.hpp", "cli is not below testbench/python"),
        ("testbench/cli/b.cpp", "testbench/python/a.hpp", "python is not below testbench/cli"),
        ("testbench/workload/b.cpp", "testbench/reference/a.hpp", "is not below"),
        ("kernels/fused/copy/b.cpp", "kernels/vendor/cast/a.hpp", "is not below kernels/fused"),
        ("kernels/lib/b.cpp", "kernels/vendor/cast/a.hpp", "is not below kernels/lib"),
        ("npu_model/isa/b.cpp", "npu_model/core/a.hpp", "each other"),
        ("npu_model/b.cpp", "npu_model/core/a.hpp", "each other"),
        ("base/b.cpp", "../host_rt/a.hpp", "named from the root"),
        ("host_rt/b.cpp", "tlm_utils/simple_target_socket.h", "SystemC stays inside"),
        ("npu_model/device.hpp", "npu_model/clock.hpp", "host_rt/a.hpp reaches <systemc>"),
        ("testbench/reference/b.cpp", "kernels/kernel.hpp", "shares no code"),
        ("testbench/workload/a.hpp", "host_rt/planners/axes.hpp", "shares no code"),
    ],
)
def test_one_wrong_include_fails(tmp_path: Path, file: str, name: str, complaint: str) -> None:
    result = check(tmp_path, SOUND | {file: [name]})
    assert result.returncode == 1
    assert complaint in result.stderr
