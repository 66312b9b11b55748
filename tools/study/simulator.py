"""Runs npusim, and keeps its answers, so that a study that was stopped goes on where it was."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

BEYOND_THE_CHIP = re.compile(r"does not fit the memory|needs the unaligned moves")


class Simulator:
    def __init__(self, program: Path, cache: Path) -> None:
        self.program = program
        self.cache = cache / hashlib.sha256(program.read_bytes()).hexdigest()[:16]
        self.cache.mkdir(parents=True, exist_ok=True)

    def rows(self, command: str, cases: list[Json], *options: str) -> list[Json]:
        """Those of cases that the chip cannot run are left out. Any other failure is fatal."""
        arguments = [command, "-", "--json", *options]
        if command != "plan":
            arguments.append("--timing-only")
        text = "".join(json.dumps(case) + "\n" for case in cases)
        saved = self.cache / hashlib.sha256(json.dumps([arguments, text]).encode()).hexdigest()
        if not saved.exists():
            print(f"{len(cases)} cases: npusim", *arguments, file=sys.stderr)
            swept = saved.with_suffix(".jsonl")
            swept.unlink(missing_ok=True)
            out = [f"--out={swept}"] if command == "sweep" else []
            done = subprocess.run(
                [self.program, *arguments, *out], input=text, text=True, capture_output=True
            )
            swept.unlink(missing_ok=True)
            rows = [json.loads(line) for line in done.stdout.splitlines()]
            failed = [row for row in rows if row["status"] != "ok"]
            errors = [row["error"] for row in failed if not BEYOND_THE_CHIP.search(row["error"])]
            if errors or (done.returncode and not failed):
                sys.exit(errors[0] if errors else done.stderr or "npusim was stopped")
            partial = saved.with_suffix(".part")
            partial.write_text(json.dumps([row for row in rows if row["status"] == "ok"]))
            partial.replace(saved)
        return list(json.loads(saved.read_text()))
