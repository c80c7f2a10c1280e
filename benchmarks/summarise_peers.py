#!/usr/bin/env python3
"""Turns the results of compare_peers.py into targets.md, cases.md and chart.svg."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

sys.dont_write_bytecode = True
import best_peer_chart
import best_peer_targets
import peer_results
import peer_targets
from peer_results import size_text
from peer_variants import title


def table(titles, rows):
    return ["| " + " | ".join(row) + " |" for row in (titles, ["---"] * len(titles), *rows)]


def comparisons(target):
    """One rule for each comparison, since two rules may judge the same."""
    return list({id(rule.comparison): rule for rule in target.rules}.values())


def figures(rule):
    """The mean and the worst ratio, and where that is."""
    ratios = rule.ratios()
    if not ratios:
        return ["", "", ""]
    ranks, element, size = rule.worst()
    worst = f"{ratios[rule.worst()]:.2f}"
    return [f"{geometric_mean(ratios.values()):.2f} ({len(ratios)})", worst, f"{ranks} ranks, {element}, {size_text(size)}"]


def target_rows(target):
    """A line for each comparison. Only the first names the target."""
    verdict = target.verdict()
    rows = [
        [("time over " if rule.within else "speed over ") + rule.comparison.against, *figures(rule)]
        for rule in comparisons(target)
        if verdict != "not measured"
    ] or [[""] * 4]
    shown = f"**{verdict}**" if verdict.startswith("missed") else verdict
    return [[target.case, target.wording, *rows[0], shown], *(["", "", *row, ""] for row in rows[1:])]


def sizes_text(sizes):
    if len(sizes) > 3:
        return f"{len(sizes)} sizes from {size_text(sizes[0])} to {size_text(sizes[-1])}"
    return ", ".join(map(size_text, sizes))


def joined(groups):
    """Takes the last part off each key, and lists it for the keys that are then alike."""
    merged = {}
    for *rest, last in groups:
        merged.setdefault(tuple(rest), []).append(last)
    return merged


def omissions(target):
    """Each case that a peer ran under none of its settings."""
    if target.verdict() == "not measured":
        return []
    left_out = {
        (peer, reason, ranks, element, size)
        for rule in comparisons(target)
        for (peer, ranks, element, size), reason in rule.comparison.left_out.items()
    }
    sizes = joined(sorted(left_out))
    types = joined((peer, why, sizes_text(own), ranks, element) for (peer, why, ranks, element), own in sizes.items())
    counts = joined((*key, " and ".join(own), str(ranks)) for (*key, ranks), own in types.items())
    absent = sorted({title(each) for rule in target.rules for each in rule.comparison.absent})
    return [f"- {target.case}: not measured with {', '.join(absent)}."] * bool(absent) + [
        f"- {target.case}: {title(peer)}, {', '.join(ranks)} ranks, {elements}, {listed}: {reason}."
        for (peer, reason, listed, elements), ranks in counts.items()
    ]


def set_up(runs):
    environments = [run.result["environment"] for run in runs if run.result]
    gpus = sorted({gpu["name"] for each in environments for gpu in each.get("gpus", [])})
    libraries = {
        f"{title(run.peer)} {facts.get('version', '(no version)')}"
        for run in runs
        for name, facts in run.result.get("environment", {}).get("libraries", {}).items()
        if name == run.backend and name.startswith("nccl")
    }
    ranks = ", ".join(str(n) for n in sorted({run.ranks for run in runs}))
    lines = [f"Measured on {', '.join(gpus) or 'the CPU'} with {ranks} ranks, float and bfloat16, out of place."]
    if libraries:
        lines.append(f"Peers, by the version that they report: {', '.join(sorted(libraries))}.")
    if any(each.get("shared_gpus") and not each.get("mps") for each in environments):
        lines.append("**Ranks shared the GPU without MPS, so these times mean nothing.**")
    return lines + ["Means are geometric. Each ratio is from one run: the one in which the other side was fastest."]


def targets_page(runs, targets):
    titles = ["Case", "Target", "Ratio", "Mean (cases)", "Worst", "Worst case", "Verdict"]
    lines = [*set_up(runs), "", *table(titles, [row for target in targets for row in target_rows(target)])]
    remarks = [f"- {target.case}: {target.remark}." for target in targets if target.remark]
    lines += ["", *remarks] if remarks else []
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
    return lines + ["## Commands", "", *dict.fromkeys(f"    {run.job['command']}" for run in runs)]


def summarise(directory):
    """Gives 1 if ll was wrong anywhere, 3 if it failed or nothing ran, 5 if a target was missed, else 0."""
    runs = peer_results.read_all(directory)
    targets = best_peer_targets.targets(runs) + peer_targets.targets(runs)
    page = "\n".join(targets_page(runs, targets)) + "\n"
    (directory / "targets.md").write_text(page, encoding="utf-8")
    (directory / "cases.md").write_text("\n".join(cases_page(runs, targets)) + "\n", encoding="utf-8")
    sys.stdout.reconfigure(errors="replace")
    print(f"\n{page}\nThis table is in {directory}/targets.md, and every case in cases.md.")
    charted = [run for run in runs if run.row == "best"] or [run for run in runs if run.row in ("small", "large")]
    chart = best_peer_chart.svg(charted)
    if chart:
        (directory / "chart.svg").write_text(chart, encoding="utf-8")
    if any(run.is_wrong_for_ll() for run in runs):
        return 1
    if any(run.ll_failed() for run in runs) or all(target.verdict() == "not measured" for target in targets):
        return 3
    return 5 if any(target.verdict().startswith("missed") for target in targets) else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    try:
        sys.exit(summarise(parser.parse_args().directory))
    except peer_results.BadResults as problem:
        parser.error(str(problem))
