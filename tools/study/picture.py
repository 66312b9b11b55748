"""The README's picture: the copies of each model's step, under each planner."""

from study.drawn import geometric
from study.findings import Findings

COLOURS = {"cann": "#c8553d", "tuned": "#e9a23b", "fused": "#2a7f9e"}
LEFT, TOP, HEIGHT, COLUMN, BAR = 78, 40, 170, 41, 11
MEAN = "geometric mean"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def picture(found: Findings) -> str:
    """Bars are the copies' time as a share of the step under cann, with its range."""
    shares = {planner: found.share(planner) for planner in COLOURS}
    bars = {planner: each | {MEAN: geometric(each.values())} for planner, each in shares.items()}
    names = [MEAN, *sorted(found.models, key=lambda model: -bars["cann"][model].nominal)]
    tenths = int(10 * max(max(bar.values) for bar in bars["cann"].values())) + 1
    right, bottom = LEFT + COLUMN * len(names), TOP + HEIGHT

    def level(share: float) -> float:
        return bottom - HEIGHT * share * 10 / tenths

    title = f"Time in copies, as a share of the step with cann, on a {found.chip.title}"
    parts = [text(LEFT, 22, title, 'font-size="14" font-weight="bold"')]
    for tenth in range(tenths + 1):
        y = level(tenth / 10)
        parts.append(f'<path d="M{LEFT} {y:.1f}H{right}" stroke="#e4e4e4"/>')
        parts.append(text(LEFT - 6, y + 4, f"{10 * tenth}%", 'text-anchor="end" fill="#666"'))
    for index, (planner, colour) in enumerate(COLOURS.items()):
        x = right - 200 + 70 * index
        parts.append(f'<rect x="{x}" y="{TOP + 6}" width="12" height="12" fill="{colour}"/>')
        parts.append(text(x + 17, TOP + 16, planner))
    parts.append(text(right - 200, TOP + 41, "Lines span the draws.", 'fill="#666"'))
    for column, name in enumerate(names):
        start = LEFT + COLUMN * column + 4
        for index, (planner, colour) in enumerate(COLOURS.items()):
            bar, x = bars[planner][name], start + BAR * index
            top, least, most = map(level, (bar.nominal, min(bar.values), max(bar.values)))
            parts.append(
                f'<rect x="{x}" y="{top:.1f}" width="{BAR}" height="{bottom - top:.1f}" '
                f'fill="{colour}"/><path d="M{x + BAR / 2} {least:.1f}V{most:.1f}" stroke="#222"/>'
            )
        turned = f'transform="translate({start + 2 * BAR} {bottom + 12}) rotate(-35)"'
        weight = "bold" if name == MEAN else "normal"
        parts.append(text(0, 0, name, f'{turned} text-anchor="end" font-weight="{weight}"'))
    size = f'width="{right + 14}" height="{bottom + 105}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">\n'
        f'<title>{title}</title><rect {size} fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
