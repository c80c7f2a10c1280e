"""Draws ll against the best peer as SVG: a column for each rank count, ratios above times."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Dict, Iterator, Sequence

from peer_results import Run, size_text
from peer_targets import between, compare
from peer_variants import KNOWN, title

Curve = Dict[int, float]

OURS, GREY, GRID = "#0072b2", "#666666", "#e2e2e2"
PEER_COLOURS = dict(zip(KNOWN, ("#d55e00", "#e69f00", "#cc79a7", "#7b4fa3", "#009e73")))
DASHES = {"bfloat16": "none", "float": "5 3"}
TIMED_TYPE = "bfloat16"
TARGET = 1.3
SIZE_TICKS = [1 << power for power in (10, 14, 17, 20, 23)]
LEFT, WIDTH, GAP = 58, 270, 22
RATIOS_TOP, RATIOS_HEIGHT, TIMES_TOP, TIMES_HEIGHT = 62, 180, 318, 220


@dataclass
class Axis:
    """A logarithmic scale, with the label of each grid line."""

    low: float
    high: float
    start: float
    end: float
    labels: dict[float, str]

    def at(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + (self.end - self.start) * share, 1)


def axis(values: Sequence[float], ticks: Sequence[float], top: int, height: int, unit: str) -> Axis:
    low, high = min(values) / 1.15, max(values) * 1.15
    labels = {tick: f"{tick:g}{unit}" for tick in ticks if low <= tick <= high}
    return Axis(low, high, top + height, top, labels)


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{words}</text>'


def line(
    points: Sequence[tuple[float, float]], colour: str, width: float = 1, dashes: str = "none"
) -> str:
    joined = " ".join(f"{x},{y}" for x, y in points)
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{joined}" fill="none" {stroke}/>'


def plot(curve: Curve, x: Axis, y: Axis, colour: str, dashes: str = "none") -> Iterator[str]:
    points = [(x.at(size), y.at(value)) for size, value in sorted(curve.items())]
    yield line(points, colour, 2.4 if colour == OURS else 1.3, dashes)
    yield from (f'<circle cx="{cx}" cy="{cy}" r="1.8" fill="{colour}"/>' for cx, cy in points)


def grid(x: Axis, y: Axis) -> Iterator[str]:
    for value, label in y.labels.items():
        yield line([(x.start, y.at(value)), (x.end, y.at(value))], GRID)
        if x.start == LEFT:
            yield text(LEFT - 6, y.at(value) + 4, label, "end")
    for size, label in x.labels.items():
        yield line([(x.at(size), y.start), (x.at(size), y.end)], GRID)
        yield text(x.at(size), y.start + 15, label, more=' font-size="11"')


def heading(y: float, words: str, keys: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    """With the key after it: a label, a colour and dashes for each line."""
    yield text(LEFT, y, words, "start", ' font-weight="bold" font-size="13"')
    left = LEFT + 300
    for label, colour, dashes in keys:
        yield line([(left, y - 4), (left + 22, y - 4)], colour, 2, dashes)
        yield text(left + 27, y, label, "start")
        left += 44 + 8 * len(label)


def times_of(runs: Sequence[Run], ranks: int) -> dict[str, Curve]:
    """Of each peer's fastest variant, and of ll beside the best of them."""
    curves = {}
    for peer in [*sorted({run.peer for run in runs}), "ll"]:
        own = [run for run in runs if peer in ("ll", run.peer)]
        curves[peer] = {
            size: pair.ours if peer == "ll" else pair.theirs
            for (count, element, size), pair in compare(
                "", own, between("ll", "peer")
            ).pairs.items()
            if (count, element) == (ranks, TIMED_TYPE)
        }
    return curves


def colour_of(peer: str) -> str:
    return OURS if peer == "ll" else PEER_COLOURS.get(peer, GREY)


def svg(runs: Sequence[Run]) -> str | None:
    """The chart, or None if the runs hold no pair of times."""
    best = compare("", runs, between("ll", "peer"))
    speedups = best.speedups()
    if not speedups:
        return None
    columns = {ranks: times_of(runs, ranks) for ranks in sorted({key[0] for key in speedups})}
    sizes = [size for _, _, size in speedups]
    micros = [time for pair in best.pairs.values() for time in (pair.ours, pair.theirs)]
    micros += [t for curves in columns.values() for c in curves.values() for t in c.values()]
    ratio_ticks = (0.25, 0.5, 0.8, 1, 1.5, 2, 3, 5, 10)
    ratios = axis([*speedups.values(), 1, TARGET], ratio_ticks, RATIOS_TOP, RATIOS_HEIGHT, "×")
    time_ticks = [step * 10.0**power for power in range(6) for step in (1, 3)]
    times = axis(micros, time_ticks, TIMES_TOP, TIMES_HEIGHT, "")
    peers = ["ll", *sorted({run.peer for run in runs})]
    width = LEFT + max(3, len(columns)) * (WIDTH + GAP)
    height = TIMES_TOP + TIMES_HEIGHT + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        *heading(
            22,
            "ll's speed over the best peer",
            [
                *((element, OURS, dashes) for element, dashes in DASHES.items()),
                ("as fast", "black", "none"),
                (f"target for the mean, {TARGET}×", GREY, "2 3"),
            ],
        ),
        *heading(
            TIMES_TOP - 16,
            f"µs for one all-reduce in {TIMED_TYPE}",
            [(title(peer), colour_of(peer), "none") for peer in peers],
        ),
    ]
    for index, (ranks, curves) in enumerate(columns.items()):
        left = LEFT + index * (WIDTH + GAP)
        labels = {float(s): size_text(s) for s in SIZE_TICKS if min(sizes) <= s <= max(sizes)}
        x = Axis(min(sizes) / 1.5, max(sizes) * 1.5, left, left + WIDTH, labels)
        parts += [text(left + WIDTH / 2, RATIOS_TOP - 10, f"{ranks} ranks on one GPU")]
        parts += [*grid(x, ratios), *grid(x, times)]
        for level, colour, dashes in ((1, "black", "none"), (TARGET, GREY, "2 3")):
            parts += [line([(at, ratios.at(level)) for at in (x.start, x.end)], colour, 1, dashes)]
        for element, dashes in DASHES.items():
            curve = {
                key[2]: ratio for key, ratio in speedups.items() if key[:2] == (ranks, element)
            }
            parts += plot(curve, x, ratios, OURS, dashes)
        for peer, curve in curves.items():
            parts += plot(curve, x, times, colour_of(peer))
    return "\n".join([*parts, "</svg>", ""])
