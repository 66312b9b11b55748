"""The built-in steps, as each chip of the study runs them, whole or cut short."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from study.simulator import Json

BUILTIN = Path(__file__).resolve().parents[2] / "testbench/workload/builtin"
FORMULA = re.compile(r"\{(\d+)([+-]\d+)\*i\}")
TENSOR = re.compile(r"\b[tx]\d+\b")


@dataclass(frozen=True)
class Chip:
    title: str
    options: tuple[str, ...]
    has_bfloat16: bool = True

    def steps(self, models: list[str]) -> list[Json]:
        texts = [(BUILTIN / f"{model}_step.jsonl").read_text() for model in models]
        if not self.has_bfloat16:
            texts = [text.replace("bfloat16", "float16") for text in texts]
        return [json.loads(t) | {"name": m} for t, m in zip(texts, models, strict=True)]


CHIPS = [
    Chip("910B2", ("--chip=910b2",)),
    Chip("910B4", ("--chip=910b4",)),
    # The preset leaves out the cube unit that each of its cores has.
    Chip("310P3", ("--chip=310p3", "--set=cube.cores=8"), has_bfloat16=False),
]


def all_models() -> list[str]:
    return sorted(path.stem.removesuffix("_step") for path in BUILTIN.glob("*_step.jsonl"))


def in_round(text: str, index: int) -> str:
    return FORMULA.sub(lambda formula: str(int(formula[1]) + int(formula[2]) * index), text)


def renamed(text: str, names: dict[str, str]) -> str:
    return TENSOR.sub(lambda name: names.get(name[0], name[0]), text)


def shortened(step: Json) -> Json:
    """Keeps the first round of each repeat, whose tensors then stand for those of the others.

    Each entry's module becomes its place and the number of entries that it stands for.
    """
    tensors = dict(step["tensors"])
    entries: list[Json] = []
    stand_ins: dict[str, str] = {}
    for item in step["sequence"]:
        rounds = item.get("repeat", 1)
        text = json.dumps(item if "repeat" in item else {"sequence": [item]})
        first = json.loads(renamed(in_round(text, 0), stand_ins))
        tensors |= first.get("tensors", {})
        for entry in first["sequence"]:
            entries.append(entry | {"module": f"{len(entries)} {rounds}"})
        made = [*item.get("tensors", {}), *(e.get("out", "") for e in item.get("sequence", []))]
        for name in made:
            stand_ins |= {in_round(name, index): in_round(name, 0) for index in range(1, rounds)}
    return {"name": step["name"], "tensors": tensors, "sequence": entries}


def weight_of(kernel: Json) -> int:
    """How many launches of the whole step one of a shortened step stands for."""
    return int(kernel["module"].split()[1])
