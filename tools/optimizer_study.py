#!/usr/bin/env python3
"""Regenerates docs/optimizer-study.md, its picture and the README's verdict."""

import argparse
import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from study.contest import DRAWS
from study.drawn import Drawn, geometric, within_draws
from study.findings import PLANNERS, RULES, Findings
from study.launches import Launches, path_of
from study.patterns import ranked_patterns, rewritten_over_written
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


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


class Study:
    def __init__(self, npusim: Simulator, models: list[str]) -> None:
        self.npusim = npusim
        self.chips = [Findings(npusim, chip, models) for chip in CHIPS]
        self.main = self.chips[0]
        self.launches = {p: Launches(npusim, self.main.chip, models, p) for p in PLANNERS}

    def verdict(self) -> str:
        main = self.main
        none = overall(main.copies("as-strided"))
        worth = {"yes": "beats", "no": "does not beat", "unsure": "may not beat"}[none.answer()]
        copies, step = ({p: overall(f(p)).saved() for p in OURS} for f in (main.copies, main.step))
        return paragraph(f"""
            **The vendor's optimizer {worth} having none,** under which copies take {none.times()}
            as long, yet its copies still fill {overall(main.share()).percent()} of a model's step.
            **Better choices among the vendor's own kernels** (`tuned`) save {copies["tuned"]} of
            the copies' time and {step["tuned"]} of the step; **a new one-pass kernel** (`fused`),
            which no real chip has run, saves {copies["fused"]} and {step["fused"]}. These are
            geometric means over {len(main.models)} models on a simulated {main.chip.title}, with
            their ranges over the uncertain constants, from
            [the study](docs/optimizer-study.md).""")

    def answers(self) -> str:
        def row(question: str, cell: Callable[[Findings], str]) -> list[str]:
            return [question, *map(cell, self.chips)]

        def pays(ratio: Drawn) -> str:
            return f"**{ratio.answer()}**: {ratio.times()}"

        def faster_without(chip: Findings) -> str:
            losses = (ratio.map(lambda it: it < 1) for ratio in chip.copies("as-strided").values())
            return within_draws(losses, sum).text("{:.0f}".format, f" of {len(chip.models)}")

        def rule_row(planner: str) -> list[str]:
            question = (
                f"Does the {RULES[planner]} pay? Copies without it, in the models that it touches"
            )
            return row(question, lambda chip: pays(overall(chip.without_rule(planner))))

        def saving_rows(planner: str) -> list[list[str]]:
            return [
                row(
                    f"`{planner}` saves of the copies", lambda c: overall(c.copies(planner)).saved()
                ),
                row("... of the step", lambda c: overall(c.step(planner)).saved()),
                row(
                    "... with the waits for the host",
                    lambda c: overall(c.with_host(planner)).saved(),
                ),
            ]

        rows = [
            row("Copies' share of the step", lambda chip: overall(chip.share()).percent()),
            row("Copies over their lower bound", lambda chip: overall(chip.over_bound()).times()),
            row(
                "Does the optimizer beat having none? Copies with `as-strided`",
                lambda chip: pays(overall(chip.copies("as-strided"))),
            ),
            row("... models that copy faster with none", faster_without),
            row(
                "Does the white list pay? Its views without it",
                lambda chip: pays(chip.without_white_list),
            ),
            *map(rule_row, RULES),
            *(cells for planner in OURS for cells in saving_rows(planner)),
        ]
        return table(["", *(chip.chip.title for chip in self.chips)], rows)

    def changes(self, planner: str) -> list[tuple[str, float]]:
        """What each change of kernels saves, the largest first."""
        saved: dict[str, float] = defaultdict(float)
        for change, unmeasured, share in self.launches["cann"].savings(self.launches[planner]):
            saved[change + (" \\*" if unmeasured and planner != "fused" else "")] += share
        return sorted(saved.items(), key=lambda item: -abs(item[1]))

    def mechanism(self, planner: str) -> str:
        causes = {"launches": "fewer launches", "bytes": "fewer bytes", "kernel": "faster kernels"}
        parts = (
            f"{self.main.saved_by(planner, cause).percent()} by {words}"
            for cause, words in causes.items()
        )
        return f"`{planner}` saves {listed(parts)}"

    def mechanisms(self) -> str:
        change, share = self.changes("tuned")[0]
        cann, fused = (
            Launches(
                self.npusim, self.main.chip, self.main.models, p, "--code=warm", "--mode=graph"
            )
            for p in ("cann", "fused")
        )
        left = geometric(Drawn((fused.copy_us(m) / cann.copy_us(m),)) for m in self.main.models)
        return paragraph(f"""
            **How.** Of the mean model's copies on the {self.main.chip.title},
            {self.mechanism("tuned")}. Going from {change} alone saves {share:.0%}.
            {self.mechanism("fused")}. Part of that is start-up, as it launches few blocks and reads
            little tiling: with warm code and tiling compiled in, it would save {left.saved()}.""")

    def patterns(self) -> str:
        ranked = ranked_patterns(self.launches["cann"])
        after = rewritten_over_written(self.npusim, self.main.chip)
        rows = []
        for pattern, shares in ranked[:5]:
            if not pattern.rewrite:
                raise SystemExit(f"{pattern.title} is among the five costliest, and has no rewrite")
            model = max(shares, key=shares.__getitem__)
            others = f", and in {len(shares) - 1} more" if len(shares) > 1 else ""
            cost = f"{shares[model]:.0%} of `{model}`{others}"
            rows.append([pattern.title, cost, pattern.advice, after[pattern.rewrite].saved()])
        titles = ["The costliest patterns", "Of the step", "Write instead", "Saves, of that code"]
        following = listed(pattern.title for pattern, _ in ranked[5:7])
        return f"{table(titles, rows)}\n\nNext come {following}."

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
        note = f"It cannot run {listed(missing)}.\n\n" if missing else ""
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
            for model in self.main.changed_by[planner]
        ]
        return table(["Copies without the", "Step of", *(c.chip.title for c in self.chips)], rows)

    def changes_table(self) -> str:
        rows = [
            [f"`{planner}`", change, f"{share:.1%}"]
            for planner, count in (("as-strided", 3), ("tuned", 6), ("fused", 4))
            for change, share in self.changes(planner)[:count]
        ]
        return table(["Planner", "From `cann`'s kernels to its own", "Saves"], rows)

    def unmeasured(self) -> str:
        rows = []
        for planner, launches in self.launches.items():
            paths = sorted(launches.unmeasured_paths().items(), key=lambda item: -item[1])
            savings = self.launches["cann"].savings(launches)
            moved = sum(abs(share) for _, _, share in savings)
            resting = sum(abs(share) for _, unmeasured, share in savings if unmeasured)
            rows.append(
                [
                    f"`{planner}`",
                    f"{sum(share for _, share in paths):.0%}",
                    f"{resting / moved:.0%}" if moved else "",
                    ", ".join(path for path, _ in paths[:2]),
                ]
            )
        return table(["Planner", "Of its copies' time", "Of its difference", "Mostly in"], rows)

    def views_to_time(self) -> str:
        lines = (ROOT / "docs/views-to-time.jsonl").read_text().splitlines()
        cases = [json.loads(line) for line in lines]
        runs = (self.npusim.rows("run", cases, f"--l2={state}") for state in ("cold", "warm"))
        rows = []
        for case, cold, warm in zip(cases, *runs, strict=True):
            (kernel,) = cold["kernels"]
            mark = " \\*" if kernel["evidence"] == "unmeasured" else ""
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
                count=len(self.main.models),
            )
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("npusim", type=Path, nargs="?", default=ROOT / "build/npusim")
    study = Study(Simulator(parser.parse_args().npusim, ROOT / "build/study"), all_models())
    page, verdict = study.page(), study.verdict()
    (ROOT / "docs/optimizer-study.md").write_text(page)
    (ROOT / "docs/images/verdict.svg").write_text(picture(study.main))
    readme = ROOT / "README.md"
    old = re.compile(r"(?<=<!-- verdict: written by ./dev study -->\n).*?(?=\n\n)", re.DOTALL)
    readme.write_text(old.sub(lambda _: verdict, readme.read_text()))


if __name__ == "__main__":
    main()
