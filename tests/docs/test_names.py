"""What the pages name must exist, also in prose and in the blocks that are not run."""

import ast
import functools
import inspect
import re
import subprocess
import typing

import pytest
from pages import BIN, PAGES, ROOT, anchors, blocks, inline_code, prose

import npusim
from npusim._options import Options

OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# The examples that are called my_... are npusim with a part added.
CALL = re.compile(r"(?<![\w-])(?:npusim|my_\w+) ([a-z]+)\b(.*?)(?= -- | \| | && | #|$)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def usage(program, *command):
    return subprocess.check_output([BIN / program, *command, "--help"], text=True)


def subcommands():
    return re.findall(r"^  ([a-z]+)  ", usage("npusim"), re.MULTILINE)


def options(program, *command):
    return set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", usage(program, *command), re.MULTILINE))


def code_of(page):
    """Inline code and shell commands, each on one line."""
    commands = (c for block in blocks(page) if block.language == "sh" for c in block.commands())
    return inline_code(page) + [command.replace("\\\n", " ") for command in commands]


def found_in_code(pattern, page):
    return {name for code in code_of(page) for name in re.findall(pattern, code)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("## Documentation")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_every_picture_is_shown():
    text = "".join(page.read_text() for page in PAGES)
    pictures = (ROOT / "docs/images").iterdir()
    assert [picture.name for picture in pictures if f"images/{picture.name})" not in text] == []


@each_page
def test_commands_and_their_options_exist(page):
    unknown = []
    for command, arguments in found_in_code(CALL, page):
        if command in subcommands():
            unknown += set(OPTION.findall(arguments)) - options("npusim", command)
        elif command != "help":
            unknown.append(command)
    assert not unknown


def test_every_option_is_documented():
    known = options("npusim-cc").union(*(options("npusim", name) for name in subcommands()))
    documented = set().union(*(found_in_code(OPTION, page) for page in PAGES))
    assert known - documented == {"--help"}


@each_page
def test_tasks_examples_and_sources_exist(page):
    dev = (ROOT / "dev").read_text().partition("usage: ./dev")[2].partition("\nEND")[0]
    tasks = {"help", *re.findall(r"^  ([a-z-]+) ", dev, re.MULTILINE)}
    assert found_in_code(r"\./dev ([a-z-]+)", page) <= tasks

    project = (ROOT / "examples/CMakeLists.txt").read_text()
    programs = set(re.findall(r"(?:add_executable|npusim_add_rtl)\((\w+)", project))
    assert found_in_code(r"/tmp/examples/(\w+)", page) <= programs

    folders = "base|docs|examples|host_rt|kernels|npu_model|testbench|tests|tools|traces"
    paths = found_in_code(rf"(?<![\w/])(?:{folders})/[a-z0-9_./-]*(?![\w./-])", page)
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_python_calls_and_their_keywords_exist(page):
    assert found_in_code(r"\bnpusim\.(\w+)\(", page) <= set(dir(npusim))
    for block in blocks(page):
        for node in ast.walk(ast.parse(block.text if block.language == "python" else "")):
            if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("npusim."):
                function = getattr(npusim, node.func.attr)
                known = {*inspect.signature(function).parameters, *typing.get_type_hints(Options)}
                assert {keyword.arg for keyword in node.keywords} <= known, str(block)
