"""Runs each page's blocks in order, in a scratch folder that looks like a built checkout.

A block is run by its language: `sh` and `python` as programs, `json` as a workload and `toml` as a
chip. One marked `text output` must be part of what the block before it printed, where `...` stands
for anything and all white space is alike. The programs come from the folder NPUSIM_BIN, by default
build/, and the Python package from the running interpreter.
"""

import contextlib
import importlib.util
import io
import os
import re
import shutil
import subprocess
from functools import partial

import pytest
from departures import (
    COMMANDS_NOT_RUN,
    ENVIRONMENT,
    GIVEN,
    LANGUAGES_NOT_RUN,
    PYTHON_NOT_RUN,
    SMALLER,
)
from pages import BIN, PAGES, ROOT, blocks

TIMEOUT_S = 300


def shell(script, place, stdin=""):
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | ENVIRONMENT | {"PATH": path},
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_S,
    )
    if done.returncode:
        pytest.fail(f"{place} ended with {done.returncode}:\n{done.stdout}", pytrace=False)
    return done.stdout


def commands_to_run(block):
    return [c for c in block.commands() if not any(re.match(s, c) for s in COMMANDS_NOT_RUN)]


def run_shell(block):
    # Bash's -e alone would pass over a failure on the left of &&.
    script = "".join(f"{command}\n(($? == 0)) || exit\n" for command in commands_to_run(block))
    for text, smaller in SMALLER.items():
        script = script.replace(text, smaller)
    return shell(script, block)


@contextlib.contextmanager
def names_given_to(block):
    if "Client(address)" not in block.text:
        yield {}
        return
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        yield {"address": cluster.scheduler_address}


def run_python(block):
    code = compile("\n" * block.line + block.text, block.page, "exec")
    with names_given_to(block) as names, contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def run_sample(script, block):
    printed = shell(script, block, block.text)
    assert "warning" not in printed, str(block)
    return printed


RUNNERS = {
    "sh": run_shell,
    "python": run_python,
    "json": partial(run_sample, "npusim run -"),
    "toml": partial(run_sample, "cat > chip.toml; npusim run 'int8[64,64].t()' --chip chip.toml"),
}


def is_run(block):
    if block.language == "python":
        return not any(word in block.text for word in PYTHON_NOT_RUN)
    if block.language == "sh":
        return bool(commands_to_run(block))
    return block.language not in LANGUAGES_NOT_RUN


def check_output(block, printed):
    parts = (re.escape(" ".join(part.split())) for part in block.text.split("..."))
    if not re.search(".*".join(parts), " ".join(printed.split())):
        pytest.fail(f"{block} shows\n{block.text}\nbut the output is\n{printed}", pytrace=False)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "build").symlink_to(BIN)
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(is_run, blocks(page)))], ids=lambda page: page.name
)
def test_blocks_run(page):
    shell(GIVEN.get(page.name, ""), f"What {page.name} is given")
    has_torch = importlib.util.find_spec("torch") is not None
    printed, skipped = "", []
    for block in filter(is_run, blocks(page)):
        needs_torch = re.search(r"^import .*\btorch\b", block.text, re.MULTILINE)
        # The rest of a section may use what a skipped block would have made.
        if (needs_torch and not has_torch) or (skipped and skipped[-1].section == block.section):
            skipped.append(block)
        elif block.language == "text output":
            check_output(block, printed)
        else:
            assert block.language in RUNNERS, f"{block}: give it a runner, or list it as not run"
            printed = RUNNERS[block.language](block)
    if skipped:
        pytest.skip(f"no PyTorch for {', '.join(map(str, skipped))}; the other blocks passed")


def test_every_departure_is_needed():
    every = [block for page in PAGES for block in blocks(page)]
    commands = [c for block in every if block.language == "sh" for c in block.commands()]
    unused = [start for start in COMMANDS_NOT_RUN if not any(re.match(start, c) for c in commands)]
    code = "".join(block.text for block in every)
    unused += [text for text in (*PYTHON_NOT_RUN, *SMALLER, *ENVIRONMENT) if text not in code]
    unused += GIVEN.keys() - {block.page.name for block in every}
    assert not unused
