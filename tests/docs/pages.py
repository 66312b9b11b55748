"""Reads README.md and docs/: their fenced blocks, shell commands, prose and anchors."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("NPUSIM_BIN", ROOT / "build")).resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
# A line with its continuations, or with its here-document.
COMMAND = re.compile(
    r"^[^\n]*<<'(\w+)'[^\n]*\n.*?^\1$|^[^#\s](?:\\\n|[^\n])*", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    section: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    def commands(self):
        return [match[0] for match in COMMAND.finditer(self.text)]


def prose(text):
    return FENCED.sub("", text)


def blocks(page):
    text = page.read_text()
    found = []
    for match in FENCED.finditer(text):
        indent, language, body = match.groups()
        before = text[: match.start()]
        section = HEADING.findall(prose(before))[-1]
        body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
        found.append(Block(page, before.count("\n") + 1, section, language, body))
    return found


def inline_code(page):
    return [" ".join(code.split()) for code in re.findall("`([^`]+)`", prose(page.read_text()))]


def anchors(page):
    """Those that GitHub gives to the headings."""
    headings = HEADING.findall(prose(page.read_text()))
    names = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}
