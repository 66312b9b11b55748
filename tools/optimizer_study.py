#!/usr/bin/env python3
"""Regenerates docs/optimizer-study.md, its picture and the README's verdict."""

import argparse
import json
import re
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from study import changes
from study.claims import false_claims
from study.drawn import DRAWS, TIE, Drawn, geometric, within_draws
from study.findings import PLANNERS, RULES, Findings
from study.launches import is_unmeasured, path_of
from study.patterns import ranked_patterns, savings_by_rewriting
from study.picture import picture
from study.simulator import Simulator
from study.steps import CHIPS, all_models

ROOT = Path(__file__).resolve().parent.parent
OURS = ["tuned", "fused"]


def table(titles: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] * len(titles)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, rule, *rows))


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 110, break_on_hyphens=False)


def overall(figures: dict[str, Drawn]) -> Drawn:
    return geometric(figures.values())


def spread(figures: dict[str, Drawn], show: Callable[[Drawn], str] = Drawn.saved) -> str:
    """With the median model's figure, which shows when a few models carry the mean."""
    middle = Drawn((median(figure.nominal for figure in figures.values()),))
    return f"{show(overall(figures))}, *{show(middle)}*"


def count_of(figures: dict[str, Drawn], holds: Callable[[float], bool]) -> str:
    counts = within_draws((figure.map(holds) for figure in figures.values()), sum)
    return counts.text("{:.0f}".format, f" of {len(figures)}")


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


class Study:
    def __init__(self, npusim: Simulator, models: list[str]) -> None:
        self.npusim = npusim
        self.chips = [Findings(npusim, chip, models) for chip in CHIPS]
        self.main = self.chips[0]
        self.runs = self.main.contest.runs
        self.cann = self.runs["cann"]

    def verdict(self) -> str:
        main = self.main
        shares = sorted(share.nominal for share in main.share().values())
        none = main.copies("as-strided")
        wins = f"{sum(ratio.nominal >= 1 + TIE for ratio in none.values())} of {len(none)}"
        tuned, fused = (overall(main.copies(planner)).saved() for planner in OURS)
        return paragraph(f"""
            **The vendor's contiguous optimizer, `cann`, beats having none** on {wins} models and
            copies {overall(none).times()} as fast on average, though mostly against kernel modes
            that nobody has timed; its copies still fill {shares[0]:.0%} to {shares[-1]:.0%} of a
            step. **Better choices among the vendor's own kernels** (`tuned`) save {tuned} of that
            time, and **a new one-pass kernel** (`fused`), which no real chip has run, saves
            {fused}. These are geometric means over whole steps, run eagerly on a simulated
            {main.chip.title}, with their ranges over the uncertain constants, from
            [the study](docs/optimizer-study.md).""")

    def answers(self) -> str:
        def row(question: str, cell: Callable[[Findings], str]) -> list[str]:
            return [question, *map(cell, self.chips)]

        def pays(ratio: Drawn) -> str:
            return f"**{ratio.answer()}**: {ratio.times()}"

        def faster_without(chip: Findings) -> str:
            return count_of(chip.copies("as-strided"), lambda ratio: ratio * (1 + TIE) <= 1)

        def rule_row(planner: str) -> list[str]:
            question = (
                f"Does the {RULES[planner]} pay? Copies without it, in the models that it touches"
            )
            return row(question, lambda chip: pays(overall(chip.without_rule(planner))))

        def saving_rows(planner: str) -> list[list[str]]:
            return [
                row(f"`{planner}` saves of the copies", lambda c: spread(c.copies(planner))),
                row("... of the step", lambda c: spread(c.step(planner))),
                row("... with the waits for the host", lambda c: spread(c.with_host(planner))),
            ]

        def optimizer_pays(chip: Findings) -> str:
            ratios = chip.copies("as-strided")
            return f"**{overall(ratios).answer()}**: {spread(ratios, Drawn.times)}"

        rows = [
            row("Copies' share of the step", lambda c: spread(c.share(), Drawn.percent)),
            row("Copies over their lower bound", lambda c: spread(c.over_bound(), Drawn.times)),
            row("Does the optimizer beat having none? Copies with `as-strided`", optimizer_pays),
            row("... models that copy faster with none", faster_without),
            row(
                "Does the white list pay? Its views, which no model here has, without it",
                lambda chip: pays(chip.without_white_list),
            ),
            *map(rule_row, RULES),
            *(cells for planner in OURS for cells in saving_rows(planner)),
        ]
        return table(["", *(f"{c.chip.title}, {len(c.models)} models" for c in self.chips)], rows)

    def mechanisms(self) -> str:
        tuned, fused = (changes.parts(self.cann, self.runs[p], changes.by_launches) for p in OURS)
        by_paths = changes.parts(self.cann, self.runs["tuned"], changes.by_paths)
        largest, its_part = next(iter(by_paths.items()))
        compiled = {planner: self.main.copies_when_compiled(planner) for planner in OURS}
        loses = count_of(compiled["tuned"], lambda ratio: ratio >= 1 + TIE)
        return paragraph(f"""
            **How,** on the {self.main.chip.title}. Of `tuned`'s gain,
            {tuned[changes.OTHER].percent()} comes from launching other kernels,
            {tuned[changes.FEWER].percent()} from fewer launches, and
            {tuned[changes.SAME].percent()} from giving the same kernel other axes or elements.
            Going from {largest} is {its_part.percent()} alone. Of `fused`'s,
            {fused[changes.FEWER].percent()} comes where one launch replaces several, and the rest
            where it replaces one. Much of both is start-up: fewer blocks queue for their code and
            tiling. **In a compiled graph with warm code,** `tuned` saves only
            {spread(compiled["tuned"])} of the copies, and loses in {loses} models; `fused` saves
            {spread(compiled["fused"])}.""")

    def patterns(self) -> str:
        ranked = ranked_patterns(self.cann)
        saves = savings_by_rewriting(self.npusim, self.main.chip)
        rows = []
        for cost in ranked[:5]:
            pattern, shares = cost.pattern, cost.shares
            if not pattern.rewrites:
                raise SystemExit(f"{pattern.title} is among the five costliest, and has no rewrite")
            model = max(shares, key=lambda name: shares[name].nominal)
            others = f", and in {len(shares) - 1} more" if len(shares) > 1 else ""
            saving = "; ".join(f"{saves[name]} in `{name}`" for name in pattern.rewrites)
            share = f"{shares[model].percent()} of `{model}`{others}"
            rows.append([pattern.title, share, pattern.advice, saving])
        titles = ["The costliest patterns", "Of the step", "Write instead", "That code then saves"]
        totals = [cost.total.values for cost in ranked]
        held = sum(min(draw[:5]) > max(draw[5:]) for draw in list(zip(*totals, strict=True))[1:])
        following = listed(cost.pattern.title for cost in ranked[5:7])
        note = f"""
            \\* rests mostly on unmeasured kernels. These are the first five in {held} of {DRAWS}
            draws; next come {following}."""
        return f"{table(titles, rows)}\n\n{paragraph(note)}"

    def models_of(self, chip: Findings) -> str:
        columns: dict[str, tuple[dict[str, Drawn], Callable[[Drawn], str]]] = {
            "Copies' share": (chip.share(), Drawn.percent),
            "Over the bound": (chip.over_bound(), Drawn.times),
            "With no optimizer": (chip.copies("as-strided"), Drawn.times),
        }
        for planner in OURS:
            columns[f"`{planner}` saves: copies"] = (chip.copies(planner), Drawn.saved)
            columns[f"`{planner}`: step"] = (chip.step(planner), Drawn.saved)
        rows = [[f"`{m}`", *(show(of[m]) for of, show in columns.values())] for m in chip.models]
        rows.append(["**geometric mean**", *(show(overall(of)) for of, show in columns.values())])
        missing = [f"`{model}`" for model in self.main.models if model not in chip.models]
        note = f"It [cannot run](#method) {listed(missing)}.\n\n" if missing else ""
        return f"### {chip.chip.title}\n\n{note}{table(['Step of', *columns], rows)}"

    def rules(self) -> str:
        rows = [
            [
                rule,
                f"`{model}`",
                *(
                    ratios[model].times() if model in ratios else ""
                    for ratios in (chip.without_rule(planner) for chip in self.chips)
                ),
            ]
            for planner, rule in RULES.items()
            for model in self.runs[planner]
        ]
        return table(["Copies without the", "Step of", *(c.chip.title for c in self.chips)], rows)

    def changes_table(self) -> str:
        rows = []
        for planner, count in (("as-strided", 3), ("tuned", 6), ("fused", 4)):
            parts = changes.parts(self.cann, self.runs[planner], changes.by_paths)
            rows += [[f"`{planner}`", name, parts[name].percent()] for name in list(parts)[:count]]
        return table(["Planner", "From `cann`'s kernels to its own", "Part"], rows)

    def unmeasured(self) -> str:
        rows = []
        for planner in PLANNERS:
            paths = changes.unmeasured_paths(self.runs[planner])
            cells = [f"`{planner}`", f"{sum(paths.values()):.0%}", ", ".join(list(paths)[:2]), ""]
            if planner != "cann":
                cells[-1] = f"{changes.unmeasured_difference(self.cann, self.runs[planner]):.0%}"
            rows.append(cells)
        titles = ["Unmeasured time in copies", "Most of it in", "Unmeasured difference from `cann`"]
        return table(["Planner", *titles], rows)

    def views_to_time(self) -> str:
        lines = (ROOT / "docs/views-to-time.jsonl").read_text().splitlines()
        cases = [json.loads(line) for line in lines]
        runs = (self.npusim.rows("run", cases, f"--l2={state}") for state in ("cold", "warm"))
        rows = []
        for case, cold, warm in zip(cases, *runs, strict=True):
            (kernel,) = cold["kernels"]
            mark = " \\*" if is_unmeasured(kernel) else ""
            times = f"{cold['device_us']:.0f} / {warm['device_us']:.0f}"
            rows.append([f"`{case['view']}`", path_of(kernel) + mark, times, case["settles"]])
        return table(["View", "Kernel", "Cold / warm L2, µs", "Settles"], rows)

    def page(self) -> str:
        return (
            Path(__file__)
            .with_name("study")
            .joinpath("page.md")
            .read_text()
            .format(
                answers=self.answers(),
                mechanisms=self.mechanisms(),
                patterns=self.patterns(),
                models="\n\n".join(map(self.models_of, self.chips)),
                rules=self.rules(),
                changes=self.changes_table(),
                unmeasured=self.unmeasured(),
                views=self.views_to_time(),
                draws=DRAWS,
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("npusim", type=Path, nargs="?", default=ROOT / "build/npusim")
    study = Study(Simulator(parser.parse_args().npusim, ROOT / "build/study"), all_models())
    if claims := false_claims(study.chips):
        raise SystemExit(f"The prose no longer holds, so rewrite it: {'; '.join(claims)}")
    page, verdict = study.page(), study.verdict()
    (ROOT / "docs/optimizer-study.md").write_text(page)
    (ROOT / "docs/images/verdict.svg").write_text(picture(study.main))
    readme = ROOT / "README.md"
    old = re.compile(r"(?<=<!-- verdict: written by ./dev study -->\n).*?(?=\n\n)", re.DOTALL)
    readme.write_text(old.sub(lambda _: verdict, readme.read_text()))


if __name__ == "__main__":
    main()
