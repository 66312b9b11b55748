"""The conclusions that page.md and the README's verdict state in words, held to the figures."""

from statistics import median

from study import changes
from study.drawn import geometric
from study.findings import Findings


def false_claims(chips: list[Findings]) -> list[str]:
    main = chips[0]
    runs = main.contest.runs
    cann = runs["cann"]
    largest = next(iter(changes.parts(cann, runs["tuned"], changes.by_paths)))
    decoding = [model for model in main.models if model.endswith("decode")]
    claims = {
        "the optimizer beats having none": all(
            geometric(chip.copies("as-strided").values()).answer() == "yes" for chip in chips
        ),
        "that rests on unmeasured paths": (
            changes.unmeasured_difference(cann, runs["as-strided"]) > 0.5
        ),
        "the white list pays": all(chip.without_white_list.answer() == "yes" for chip in chips),
        "no step has a view of the white list": not any(
            chip.contest.planned_otherwise("cann-no-white-list") for chip in chips
        ),
        "the bool detour does not pay": all(
            geometric(chip.without_rule("cann-no-bool-detour").values()).answer() == "no"
            for chip in chips
        ),
        "tuned gains most by sending rows to AsStrided": (
            largest == "Transpose (small tiles) to AsStrided (rows)"
        ),
        "tuned gains mostly between measured paths": (
            changes.unmeasured_difference(cann, runs["tuned"]) < 0.5
        ),
        "so does the 64-element rule": (
            changes.unmeasured_difference(runs["cann-no-64-rule"], cann) < 0.5
        ),
        "on the 310P3, tuned helps only a few models": (
            median(ratio.nominal for ratio in chips[-1].copies("tuned").values()) > 0.95
        ),
        "a decoding step gains under 3%": all(
            main.step(planner)[model].nominal > 0.97
            for planner in ("tuned", "fused")
            for model in decoding
        ),
    }
    return [claim for claim, holds in claims.items() if not holds]
