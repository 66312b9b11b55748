"""Writes the repeated layers of a captured sequence once, with `repeat`."""

import json
import re
from typing import Any

import numpy as np

Json = dict[str, Any]

# The numbers that may change from round to round: in a tensor's name, in a module's, and an offset.
VARYING = re.compile(r'(?<=\b[tx])\d+|(?<=\.)\d+(?=[."])|(?<=\),)\d+(?=\))')
FORMULA = re.compile(r"\{(\d+)([+-]\d+)\*i\}")
LONGEST_ROUND = 1000


def with_declarations(case: Json) -> list[Json]:
    """The entries, each with the tensors that it is the first to use."""
    unused = dict(case["tensors"])
    entries = []
    for entry in case["sequence"]:
        names = re.findall(r'"(x\d+)', json.dumps(entry))
        tensors = {name: unused.pop(name) for name in names if name in unused}
        entries.append({"tensors": tensors, "entry": entry})
    return entries


def best_run(forms: Any, numbers: Any) -> tuple[int, int, int]:
    """The start, length and count of the rounds that save most entries."""
    best, most_saved = (0, 0, 0), 2
    for length in range(1, min(len(forms) // 3, LONGEST_ROUND) + 1):
        form_steps, steps = (it[length:] - it[:-length] for it in (forms, numbers))
        even = (form_steps[length:] == 0) & (form_steps[:-length] == 0)
        even &= steps[length:] == steps[:-length]
        edges = np.flatnonzero(np.diff(even, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            rounds = (end - start) // length + 2
            if rounds > 2 and (rounds - 1) * length > most_saved:
                best, most_saved = (start, length, rounds), (rounds - 1) * length
    return best


def as_round(first: str, second: str) -> Json:
    following = iter(VARYING.findall(second))

    def formula(number: re.Match[str]) -> str:
        step = int(next(following)) - int(number[0])
        return f"{{{number[0]}{step:+}*i}}" if step else number[0]

    return dict(json.loads(VARYING.sub(formula, first)))


def block(items: list[Json]) -> Json:
    tensors = {name: text for item in items for name, text in item["tensors"].items()}
    return {"tensors": tensors, "sequence": [item["entry"] for item in items]}


def fold(case: Json) -> Json:
    texts = [json.dumps(item) for item in with_declarations(case)]
    known: dict[str, int] = {}
    forms = np.array([known.setdefault(VARYING.sub("#", text), len(known)) for text in texts])
    # One weighted sum stands for an entry's numbers: it steps evenly if they all do.
    weights = np.random.default_rng(0).integers(1 << 20, size=max(map(len, texts))).tolist()
    numbers = np.array(
        [
            sum(int(n) * w for n, w in zip(VARYING.findall(it), weights, strict=False))
            for it in texts
        ]
    )

    def folded(begin: int, end: int) -> list[Json]:
        start, length, rounds = best_run(forms[begin:end], numbers[begin:end])
        if rounds == 0:
            return [json.loads(text) for text in texts[begin:end]]
        start += begin
        items = [as_round(texts[at], texts[at + length]) for at in range(start, start + length)]
        repeat = {"tensors": {}, "entry": {"repeat": rounds, **block(items)}}
        return [*folded(begin, start), repeat, *folded(start + rounds * length, end)]

    return case | block(folded(0, len(texts)))


def unfold(case: Json) -> Json:
    tensors, entries = dict(case["tensors"]), []
    for entry in case["sequence"]:
        if "repeat" not in entry:
            entries.append(entry)
        for i in range(entry.get("repeat", 0)):
            written_out = in_round(entry, i)
            tensors |= written_out.get("tensors", {})
            entries += written_out["sequence"]
    return case | {"tensors": tensors, "sequence": entries}


def in_round(repeat: Json, i: int) -> Json:
    text = FORMULA.sub(lambda it: str(int(it[1]) + int(it[2]) * i), json.dumps(repeat))
    return dict(json.loads(text))
