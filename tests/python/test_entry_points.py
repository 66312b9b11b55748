"""The commands that pip makes from pyproject.toml, run on the installed package."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import npusim

ROOT = Path(__file__).parents[2]
SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
WITHOUT_CC = "NPUSIM_TEST_WITHOUT_CC" in os.environ

needs_cc = pytest.mark.skipif(WITHOUT_CC, reason="npusim-cc was left out of this build")


def command(name: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
    module, function = SCRIPTS[name].split(":")
    script = f"from {module} import {function}; {function}()"
    return subprocess.run(
        [sys.executable, "-c", script, *words], capture_output=True, text=True, timeout=300
    )


@needs_cc
def test_a_kernel_compiles_and_runs(tmp_path: Path) -> None:
    built = command("npusim-cc", ROOT / "examples/ascendc/add.asc", "-o", tmp_path / "add")
    assert built.returncode == 0, built.stderr
    ran = command("npusim", "exec", "--check", "--", tmp_path / "add")
    assert ran.returncode == 0, ran.stderr
    assert "add.asc:" in ran.stderr


@needs_cc
def test_the_home_is_in_the_package_and_holds_no_link() -> None:
    home = Path(command("npusim-cc", "--print-home").stdout.strip())
    assert home.is_relative_to(Path(npusim.__file__).parent.resolve())
    assert (home / "ASCConfig.cmake").is_file()
    assert (home / "tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake").is_file()
    # A wheel cannot hold one.
    assert [path for path in home.rglob("*") if path.is_symlink()] == []


@pytest.mark.skipif(not WITHOUT_CC, reason="this build has npusim-cc")
def test_a_package_without_the_compiler_says_why() -> None:
    refused = command("npusim-cc", "--print-home")
    assert refused.returncode == 1
    assert "did not find libbacktrace" in refused.stderr
