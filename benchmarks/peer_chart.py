"""Draws time against size as SVG, one panel for each rank count. It needs no package."""

import math

from peer_results import size_text
from peer_targets import median

# Label, the job's peer ("" for any job), whose case, colour, dashes.
SERIES = [
    ("ll", "", "ll", "#0072b2", "none"),
    ("NCCL", "nccl", "peer", "#009e73", "none"),
    ("MSCCL++", "mscclpp", "peer", "#d55e00", "none"),
    ("empty kernel", "", "empty kernel", "#777777", "2 3"),
    ("device copy", "", "device copy", "#777777", "6 4"),
]
SIZE_TICKS = [1 << power for power in (10, 15, 20, 25)]
LEFT, TOP, WIDTH, HEIGHT, GAP, BOTTOM = 64, 56, 280, 260, 24, 48


def curve(runs, peer, who):
    """By size, the lowest median for float in any of the runs."""
    times = {}
    for run in runs:
        for size in run.job["sizes"] if peer in ("", run.peer) else []:
            case = run.case(who, "float", size)
            if case and case["status"] == "pass" and median(case) > 0:
                times[size] = min(median(case), times.get(size, math.inf))
    return dict(sorted(times.items()))


def log_scale(low, high, start, end):
    return lambda value: round(start + (end - start) * math.log(value / low) / math.log(high / low), 1)


def text(x, y, words, anchor="middle", more=""):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{words}</text>'


def line(points, colour, dashes="none", width=1.8):
    joined = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{joined}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>'


def panel(left, ranks, curves, sizes, decades, y):
    x = log_scale(min(sizes) / 1.5, max(sizes) * 1.5, left, left + WIDTH)
    yield text(left + WIDTH / 2, TOP - 8, f"{ranks} ranks on one GPU")
    for decade in decades:
        yield line([(left, y(decade)), (left + WIDTH, y(decade))], "#dddddd", width=1)
    for size in SIZE_TICKS:
        if min(sizes) <= size <= max(sizes):
            yield line([(x(size), TOP), (x(size), TOP + HEIGHT)], "#dddddd", width=1)
            yield text(x(size), TOP + HEIGHT + 16, size_text(size))
    yield text(left + WIDTH / 2, TOP + HEIGHT + 36, "message size")
    for (*_, colour, dashes), times in zip(SERIES, curves):
        points = [(x(size), y(time)) for size, time in times.items()]
        yield line(points, colour, dashes)
        if dashes == "none":
            yield from (f'<circle cx="{cx}" cy="{cy}" r="2.2" fill="{colour}"/>' for cx, cy in points)


def legend():
    left = LEFT
    for label, *_, colour, dashes in SERIES:
        yield line([(left, 16), (left + 22, 16)], colour, dashes)
        yield text(left + 27, 20, label, "start")
        left += 52 + 8 * len(label)


def svg(runs):
    """The chart, or None if the runs hold no time."""
    panels = {
        ranks: [curve([run for run in runs if run.ranks == ranks], peer, who) for _, peer, who, *_ in SERIES]
        for ranks in sorted({run.ranks for run in runs})
    }
    points = [point for curves in panels.values() for times in curves for point in times.items()]
    if not points:
        return None
    sizes, times = zip(*points)
    decades = [10.0**n for n in range(math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 2)]
    y = log_scale(decades[0], decades[-1], TOP + HEIGHT, TOP)
    width, height = LEFT + max(2, len(panels)) * (WIDTH + GAP), TOP + HEIGHT + BOTTOM
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        *legend(),
        text(-TOP - HEIGHT / 2, 14, "µs per call (float sum, graph replay)", more=' transform="rotate(-90)"'),
        *(text(LEFT - 6, y(decade) + 4, f"{decade:g}", "end") for decade in decades),
    ]
    for index, (ranks, curves) in enumerate(panels.items()):
        parts += panel(LEFT + index * (WIDTH + GAP), ranks, curves, sizes, decades, y)
    return "\n".join([*parts, "</svg>", ""])
