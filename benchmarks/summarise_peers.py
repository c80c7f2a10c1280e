#!/usr/bin/env python3
"""Turns the results of compare_peers.py into targets.md, cases.md and, with matplotlib, chart.svg."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

sys.dont_write_bytecode = True
import peer_results
import peer_targets
from peer_results import size_text

NAMES = {"ll": "ll", "nccl": "NCCL", "mscclpp": "MSCCL++", "mpi": "mpi"}
COLOURS = {"ll": "#0072b2", "nccl": "#009e73", "mscclpp": "#d55e00"}


def table(titles, rows):
    return ["| " + " | ".join(row) + " |" for row in (titles, ["---"] * len(titles), *rows)]


def comparisons(target):
    """One rule for each comparison, since two rules may judge the same."""
    return list({id(rule.comparison): rule for rule in target.rules}.values())


def measured(rule):
    ratios = rule.ratios()
    if not ratios:
        return f"no case against {rule.comparison.against}"
    ranks, element, size = rule.worst()
    relation = "the time of" if rule.within else "as fast as"
    return (
        f"{geometric_mean(ratios.values()):.2f}× {relation} {rule.comparison.against} (mean of {len(ratios)}); "
        f"worst {ratios[rule.worst()]:.2f}× ({ranks} ranks, {element}, {size_text(size)})"
    )


def omissions(target):
    """Each case that a peer ran under none of its settings."""
    sizes = {}
    for rule in comparisons(target):
        for (peer, ranks, element, size), reason in sorted(rule.comparison.left_out.items()):
            sizes.setdefault((NAMES[peer], ranks, element, reason), {})[size_text(size)] = None
    return [
        f"- {target.case}: {peer}, {ranks} ranks, {element}, {', '.join(listed)}: {reason}."
        for (peer, ranks, element, reason), listed in sizes.items()
    ]


def set_up(runs):
    environments = [run.result["environment"] for run in runs if run.result]
    gpus = sorted({gpu["name"] for each in environments for gpu in each.get("gpus", [])})
    libraries = {
        f"{NAMES[run.peer]} {facts.get('version', '(no version)')}"
        for run in runs
        for name, facts in run.result.get("environment", {}).get("libraries", {}).items()
        if name.startswith("nccl")
    }
    ranks = ", ".join(str(n) for n in sorted({run.ranks for run in runs}))
    lines = [f"Measured on {', '.join(gpus) or 'the CPU'} with {ranks} ranks, float and bfloat16, out of place."]
    if libraries:
        lines.append(f"Peers, by the version that they report: {', '.join(sorted(libraries))}.")
    if any(each.get("shared_gpus") and not each.get("mps") for each in environments):
        lines.append("**Ranks shared the GPU without MPS, so these times mean nothing.**")
    return lines + ["Means are geometric. Each ratio is from one run: the one in which the other side was fastest."]


def targets_page(runs, targets):
    rows = [
        [
            target.case,
            target.wording,
            "<br>".join(filter(None, [*map(measured, comparisons(target)), target.remark])),
            target.verdict(),
        ]
        for target in targets
    ]
    lines = [*set_up(runs), "", *table(["Case", "Target", "Measured", "Verdict"], rows)]
    left_out = [line for target in targets for line in omissions(target)]
    return lines + (["", "Left out:", "", *left_out] if left_out else [])


def cases_page(runs, targets):
    lines = []
    for target in targets:
        for rule in comparisons(target):
            ratios = rule.ratios()
            rows = [
                [str(key[0]), key[1], size_text(key[2]), f"{p.ours:.2f}", f"{p.theirs:.2f}", f"{ratios[key]:.2f}", p.source]
                for key, p in sorted(rule.comparison.pairs.items())
            ]
            titles = ["Ranks", "Type", "Size", "ll, µs", f"{rule.comparison.against}, µs", "Ratio", "Run"]
            lines += [f"## {target.case}", "", *table(titles, rows), ""] if rows else []
    return lines + ["## Commands", "", *(f"    {run.job['command']}" for run in runs)]


def curve(runs, who):
    """By size, the lowest median for float in any of the runs."""
    times = {}
    for run in runs:
        for size in run.job["sizes"]:
            case = run.case(who, "float", size)
            if case and case["status"] == "pass":
                times.setdefault(size, []).append(peer_targets.median(case))
    return sorted(times), [min(times[size]) for size in sorted(times)]


def draw(runs, file):
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ranksum", "font.size": 9})
    counts = sorted({run.ranks for run in runs})
    figure = Figure(figsize=(1 + 3.4 * len(counts), 3.8), layout="constrained")
    panels = figure.subplots(1, len(counts), sharey=True, squeeze=False)[0]
    for panel, ranks in zip(panels, counts):
        mine = [run for run in runs if run.ranks == ranks]
        for name, colour in COLOURS.items():
            sizes, times = curve([r for r in mine if name in ("ll", r.peer)], "ll" if name == "ll" else "peer")
            if sizes:
                panel.loglog(sizes, times, "o-", markersize=3, color=colour, label=NAMES[name])
        for floor, style in (("empty kernel", ":"), ("device copy", "--")):
            panel.loglog(*curve(mine, floor), style, color="grey", label=floor)
        ticks = [1 << power for power in (10, 15, 20, 24, 27)]
        panel.set_xticks(ticks, map(size_text, ticks))
        panel.set_xticks([], minor=True)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.set(title=f"{ranks} ranks on one GPU", xlabel="message size")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("µs per call (float sum, graph replay)")
    panels[0].legend()
    figure.savefig(file, metadata={"Date": None})


def summarise(directory):
    """Gives 1 if ll was wrong anywhere, 5 if a target was missed, and otherwise 0."""
    runs = peer_results.read_all(directory)
    targets = peer_targets.targets(runs)
    page = "\n".join(targets_page(runs, targets)) + "\n"
    (directory / "targets.md").write_text(page, encoding="utf-8")
    (directory / "cases.md").write_text("\n".join(cases_page(runs, targets)) + "\n", encoding="utf-8")
    sys.stdout.reconfigure(errors="replace")
    print(f"\n{page}\nThis table is in {directory}/targets.md, and every case in cases.md.")
    charted = [run for run in runs if run.row in ("small", "large")]
    try:
        if charted:
            draw(charted, directory / "chart.svg")
    except ImportError:
        print(f"For the chart, pip install matplotlib and run: benchmarks/summarise_peers.py {directory}")
    if any(run.is_wrong_for_ll() for run in runs):
        return 1
    return 5 if any(target.verdict().startswith("missed") for target in targets) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    try:
        sys.exit(summarise(parser.parse_args().directory))
    except peer_results.BadResults as problem:
        parser.error(str(problem))
