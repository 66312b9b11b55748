"""Captures the built-in workloads again, as views and as sequences.

Needs npusim, torch, torchvision and transformers, but no weights and no network.
"""

import argparse
import json
import os
from pathlib import Path

import torch

import npusim
from builtin_models import MODELS
from fold_sequence import Json, fold, unfold

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "testbench/workload/builtin"


def captured(name: str, *, sequence: bool) -> list[Json]:
    with torch.device("meta"):
        work = MODELS[name]()
    with npusim.capture(sequence=sequence) as workload:
        work()
    return workload


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def block_text(block: Json, indent: str) -> str:
    """An entry a line, so that a change to a model is a small difference."""
    head = compact({key: value for key, value in block.items() if key != "sequence" and value})
    lines = [
        indent + (block_text(entry, indent + " ") if "repeat" in entry else compact(entry))
        for entry in block["sequence"]
    ]
    return head.removesuffix("}") + ',"sequence":[\n' + ",\n".join(lines) + "]}"


def write_workloads(name: str) -> None:
    views = [case | {"name": f"{name}/{case['name']}"} for case in captured(name, sequence=False)]
    (step,) = captured(name, sequence=True)
    step["name"] = f"{name}_step"
    text = block_text(fold(step), " ") + "\n"
    if unfold(json.loads(text)) != step:
        raise SystemExit(f"{name}: the folded sequence is not the one that was captured")
    (FOLDER / f"{name}.jsonl").write_text("".join(compact(case) + "\n" for case in views))
    (FOLDER / f"{name}_step.jsonl").write_text(text)
    print(f"{name}: {len(views)} views; {len(step['sequence'])} entries in {len(text) >> 10} KiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    names = parser.parse_args().names or list(MODELS)
    if unknown := set(names) - set(MODELS):
        parser.error(f"no model is called {min(unknown)}; there are {', '.join(MODELS)}")
    os.chdir(ROOT)  # Lines in this folder's files count from there.
    for name in names:
        write_workloads(name)


if __name__ == "__main__":
    main()
