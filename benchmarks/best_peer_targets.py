"""The targets against the fastest kernels of all peers, and against ll's own best."""

from __future__ import annotations

from typing import Any, Callable, Optional, Sequence, Tuple

from peer_jobs import BEST, MIB, OTHER_COLLECTIVES
from peer_results import Run
from peer_targets import Comparison, Rule, Target, between, compare
from peer_variants import KNOWN

# These run, so they keep to what Python 3.8 has.
Case = Optional[Any]
Finder = Callable[[Run, str, int], Tuple[Case, Case]]

TUNED_GPUS = ("H100", "H200")
TUNED_BUFFERS = {"plain": "tuning, plain buffers", "registered": "tuning, communicator's buffers"}


def of(runs: Sequence[Run], row: str, collective: str = "all_reduce") -> list[Run]:
    return [run for run in runs if run.row == row and run.collective == collective]


def against_best(name: str, runs: Sequence[Run], method: str, sizes: Sequence[int]) -> Comparison:
    """With a named peer missing, the fastest of the others may not be the best."""
    best: Comparison = compare(
        name, runs, between("ll", "peer", method), keep=lambda size: not sizes or size in sizes
    )
    for ranks in {run.ranks for run in runs}:
        ran = {run.peer for run in runs if run.ranks == ranks and run.has_time_of_peer(method)}
        best.absent |= KNOWN.keys() - ran
    return best


def plain(runs: Sequence[Run]) -> Target:
    mean = against_best("the best peer", of(runs, "best"), "graph-loop", BEST)
    every = against_best("the best peer at every size", of(runs, "best"), "graph-loop", [])
    return Target(
        "1 KiB to 8 MiB, plain buffers, against the best peer",
        "1.3× as a mean, and slower at no size",
        [Rule(mean, 1.3, mean=True), Rule(every, 1)],
    )


def dependent(runs: Sequence[Run]) -> Target:
    best = against_best("the best peer", of(runs, "dependent"), "graph-dependent", [])
    return Target(
        "the same up to 160 KiB, with a dependent kernel between calls",
        "1.2× as a mean, after that kernel's time is taken off",
        [Rule(best, 1.2, mean=True)],
    )


def symmetric(runs: Sequence[Run]) -> Target:
    nccl = compare("NCCL", of(runs, "symmetric"), between("ll", "peer", name="symmetric"))
    return Target(
        "1 KiB to 64 MiB, registered buffers, against NCCL's symmetric kernels",
        "2.1× as a mean, and slower at no size",
        [Rule(nccl, 2.1, mean=True), Rule(nccl, 1)],
    )


def fused(runs: Sequence[Run]) -> Target:
    def find(run: Run, element: str, size: int) -> tuple[Case, Case]:
        peer = run.case("peer", element, size)
        # Where a back end refuses the call, bench times two kernels in its place.
        is_fused = peer and not peer.get("algorithm", "").endswith("+separate-norm")
        return run.case("ll", element, size), peer if is_fused else None

    theirs = compare("FlashInfer", of(runs, "fused", "all_reduce_rmsnorm"), find)
    return Target(
        "fused, hidden 5120, 1 to 256 tokens, against FlashInfer's fused kernel",
        "1.3× as a mean, and slower at no size",
        [Rule(theirs, 1.3, mean=True), Rule(theirs, 1)],
    )


def other_collective(runs: Sequence[Run], collective: str) -> Target:
    own = of(runs, "collectives", collective)
    rules = []
    for buffers, name in (("plain", None), ("registered", "symmetric")):
        find = between("ll", "peer", name=name)
        short = compare(f"NCCL, {buffers}, to 1 MiB", own, find, keep=lambda size: size <= MIB)
        every = compare(f"NCCL, {buffers}, to 64 MiB", own, find)
        rules += [Rule(short, 1.5, mean=True), Rule(every, 1)]
    return Target(
        f"`{collective}`, against NCCL on the same kind of buffers",
        "1.5× as a mean to 1 MiB, and slower at no size to 64 MiB",
        rules,
    )


def built_in_and_fastest(name: str) -> Finder:
    def find(run: Run, element: str, size: int) -> tuple[Case, Case]:
        case = run.case("ll", element, size, "graph", name)
        if not case or case["status"] != "pass":
            return case, case
        if "built_in_us" not in case["details"]:
            return None, None
        built_in = case["details"]["built_in_us"]
        fastest = min(built_in, *case["details"]["candidates_us"].values())
        return {**case, "time_us": {"median": built_in}}, {**case, "time_us": {"median": fastest}}

    return find


def tuned(runs: Sequence[Run]) -> Target:
    own = of(runs, "tuned")
    rules = []
    for gpu in sorted({run.gpu() for run in own}):
        for buffers, name in TUNED_BUFFERS.items():
            there = [run for run in own if run.gpu() == gpu]
            best = compare(f"`--tune`, {buffers}, on {gpu}", there, built_in_and_fastest(name))
            best.absent |= {each for each in TUNED_GPUS if all(each not in r.gpu() for r in own)}
            rules.append(Rule(best, 1.1, within=True))
    return Target(
        "the built-in choice against `--tune`, on an H100 and on an H200",
        "within 10% at every size",
        rules,
    )


def bare_mpi(runs: Sequence[Run]) -> Target:
    def find(run: Run, element: str, size: int) -> tuple[Case, Case]:
        return run.case("ll", element, size), run.case("bare MPI", element, size, "loop")

    return Target(
        "2 nodes over TCP, from 1 MiB, against bare MPI moving the least bytes possible",
        "within 1.2×",
        [Rule(compare("bare MPI", of(runs, "bare-mpi"), find), 1.2, within=True)],
    )


def targets(runs: Sequence[Run]) -> list[Target]:
    rows = [
        plain(runs),
        dependent(runs),
        symmetric(runs),
        fused(runs),
        *(other_collective(runs, collective) for collective in OTHER_COLLECTIVES),
        tuned(runs),
        bare_mpi(runs),
    ]
    for target in rows:
        for rule in target.rules:
            rule.comparison.needs_all = True
    return rows
