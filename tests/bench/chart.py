"""Draws times, as multiples of a reference's, as an SVG bar chart on a log scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from throughput import BASELINE, LABELS, Ratios

WIDTH, LEFT, RIGHT, TOP = 760, 92, 700, 92
BAR, GAP, LINE = 15, 14, 18
COLOURS = {
    LABELS["osprey"]: "#2b7de1",
    LABELS["osprey1"]: "#8fbcf2",
    BASELINE: "#2aa198",
    LABELS["renoir"]: "#e08a1e",
    LABELS["flink"]: "#8c939d",
}
# It has its own background, since a page's theme need not be the browser's.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px; font-weight: 600 } .name { font-size: 13px; font-weight: 600 } .faint { fill: #59636e }
.paper { fill: #fff } .grid { stroke: #e1e5ea } .loop { stroke: #1f2328; stroke-width: 1.5 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .faint { fill: #9da7b3 }
  .paper { fill: #0d1117 } .grid { stroke: #2a313a } .loop { stroke: #e6edf3 }
}
"""


@dataclass(frozen=True)
class Scale:
    """Its ends are exponents of ten."""

    low: float
    high: int

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(ratio) - self.low) / (self.high - self.low)


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">{escape(words, quote=False)}</text>'


def box(x: float, y: float, width: float, height: float, contender: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{COLOURS[contender]}"/>'


def rule(x: float, bottom: float, style: str) -> str:
    return f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{TOP - 8}" y2="{bottom}" class="{style}"/>'


def legend(ratios: Ratios) -> Iterator[str]:
    x = 16
    for contender in dict.fromkeys(name for row in ratios.values() for name in row):
        yield box(x, 41, 11, 11, contender)
        yield text(x + 16, 51, contender)
        x += 40 + 7 * len(contender)


def grid(scale: Scale, bottom: float, reference: str) -> Iterator[str]:
    for power in range(math.ceil(scale.low), scale.high + 1):
        x = scale.x(10**power)
        yield rule(x, bottom, "grid")
        yield text(x, TOP - 14, f"{10**power:g}×" if power else f"1× ({reference})", "faint" if power else "", "middle")


def bars(ratios: Ratios, scale: Scale) -> Iterator[str]:
    """A log scale has no zero, so each bar starts at the line of the reference."""
    y, loop = TOP, scale.x(1)
    for workload, row in ratios.items():
        yield text(16, y + BAR * len(row) / 2 + 3, workload, "name")
        for contender, ratio in row.items():
            x = scale.x(ratio)
            yield box(min(x, loop), y, abs(x - loop), BAR - 2, contender)
            figure = f"{ratio:.{2 if ratio < 10 else 0}f}"
            yield text(x - 4, y + 11, figure, anchor="end") if ratio < 1 else text(x + 4, y + 11, figure)
            y += BAR
        y += GAP


def draw(ratios: Ratios, reference: str, notes: Sequence[str]) -> str:
    title = f"Time as a multiple of that of {reference} (further left is faster)"
    powers = [math.log10(ratio) for row in ratios.values() for ratio in row.values()]
    scale = Scale(min(-1, min(powers) - 0.3), max(0, math.ceil(max(powers))))
    bottom = TOP + BAR * len(powers) + GAP * len(ratios) - 8
    height = bottom + LINE * len(notes) + 20
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%" rx="6" class="paper"/>',
        text(16, 28, title, "title"),
        *legend(ratios),
        *grid(scale, bottom, reference),
        *bars(ratios, scale),
        rule(scale.x(1), bottom, "loop"),
        *(text(16, bottom + 6 + LINE * row, note, "faint") for row, note in enumerate(notes, 1)),
        "</svg>\n",
    ]
    return "\n".join(parts)
