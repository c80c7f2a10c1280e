"""The performance targets, and the ratios by which each is judged."""

from dataclasses import dataclass, field
from statistics import geometric_mean

from peer_jobs import HUGE, KIB, USUAL_LARGEST
from peer_results import NOT_STARTED


@dataclass
class Pair:
    """Two times in microseconds from one run."""

    ours: float
    theirs: float
    source: str


@dataclass
class Comparison:
    """Pairs by (ranks, type, size), and by (peer, ranks, type, size) why there is none."""

    against: str
    pairs: dict = field(default_factory=dict)
    left_out: dict = field(default_factory=dict)
    ll_failed: bool = False
    cut_short: bool = False
    needs_all: bool = False
    absent: set = field(default_factory=set)

    def is_partial(self):
        """Whether a job ran out of time, a peer or GPU that the target names is absent, or a case has no pair."""
        return self.cut_short or bool(self.absent) or (self.needs_all and any(k[1:] not in self.pairs for k in self.left_out))

    def speedups(self):
        return {key: pair.theirs / pair.ours for key, pair in self.pairs.items()}


@dataclass
class Rule:
    """ll must be `factor` times faster, or within `factor` if `within`; on average, or everywhere."""

    comparison: Comparison
    factor: float
    mean: bool = False
    within: bool = False

    def ratios(self):
        speedups = self.comparison.speedups()
        return {key: 1 / value for key, value in speedups.items()} if self.within else speedups

    def worst(self):
        speedups = self.comparison.speedups()
        return min(speedups, key=speedups.get)

    def is_met(self):
        ratios = self.ratios()
        value = geometric_mean(ratios.values()) if self.mean else ratios[self.worst()]
        return value <= self.factor if self.within else value >= self.factor


@dataclass
class Target:
    case: str
    wording: str
    rules: list
    remark: str = ""
    remark_holds: bool = True

    def verdict(self):
        if not self.wording:
            return "no target"
        measured = [rule for rule in self.rules if rule.comparison.pairs]
        if any(rule.comparison.ll_failed for rule in self.rules):
            return "missed: ll failed"
        if measured and not (self.remark_holds and all(rule.is_met() for rule in measured)):
            return "missed"
        if not measured:
            return "not measured"
        partial = len(measured) < len(self.rules) or any(rule.comparison.is_partial() for rule in self.rules)
        return "partly measured" if partial else "met"


def median(case):
    return case["time_us"]["median"]


def enqueue(case):
    return case["details"]["host_us"]["median"]


def compare(against, runs, find, figure=median, keep=lambda size: True):
    """Takes each case from the run in which the other side was fastest."""
    comparison = Comparison(against)
    timed = set()
    for run in runs:
        comparison.ll_failed |= run.ll_failed()
        comparison.cut_short |= run.job["exit"] in (None, NOT_STARTED)
        for element, size in run.planned():
            if not keep(size):
                continue
            key = (run.ranks, element, size)
            ours, theirs = find(run, element, size)
            failed = [case for case in (ours, theirs) if case and case["status"] != "pass"]
            comparison.ll_failed |= any(case.get("backend") == "ll" for case in failed)
            if failed or not ours or not theirs:
                reason = failed[0]["status"] if failed else run.why_not(element, size)
                comparison.left_out[(run.peer or "ll", *key)] = reason
                continue
            if min(figure(ours), figure(theirs)) <= 0:
                comparison.left_out[(run.peer or "ll", *key)] = "too short to time"
                continue
            timed.add((run.peer or "ll", *key))
            pair = Pair(figure(ours), figure(theirs), run.source())
            if key not in comparison.pairs or pair.theirs < comparison.pairs[key].theirs:
                comparison.pairs[key] = pair
    comparison.left_out = {case: why for case, why in comparison.left_out.items() if case not in timed}
    return comparison


def between(ours, theirs, method="graph-loop", name=None):
    return lambda run, *case: (run.case(ours, *case, method, name), run.case(theirs, *case, method, name))


def registered_and_copy(run, element, size):
    # A copy may be slower as a graph's node than as a plain call; the floor is the faster one.
    copies = [run.case("device copy", element, size, method) for method in ("loop", "graph-loop")]
    timed = [copy for copy in copies if copy and "time_us" in copy]
    return run.case("ll", element, size, name="registered"), min(timed, key=median, default=None)


def tenfold(name):
    def find(run, element, size):
        usual = run.case("ll", element, USUAL_LARGEST, name=name)
        if usual and "time_us" in usual:
            usual = {**usual, "time_us": {"median": median(usual) * size / USUAL_LARGEST}}
        return run.case("ll", element, size, name=name), usual

    return find


def grouped_and_sequential(run, *case):
    return tuple(run.case("ll", *case, "mode-" + mode, "16 ops") for mode in ("grouped", "sequential"))


def targets(runs):
    def of(row, *peers):
        return [run for run in runs if run.row == row and (not peers or run.peer in peers)]

    peer = between("ll", "peer")
    plain = of("enqueue")
    mscclpp = compare("MSCCL++", of("small", "mscclpp"), peer)
    nccl = compare("NCCL", of("small", "nccl"), peer)
    large = compare("the faster peer", of("large"), peer)
    empty, overlapped = (
        compare("the " + floor, of("small", "nccl") or of("small"), between("ll", floor), keep=lambda size: size == KIB)
        for floor in ("empty kernel", "overlapped empty kernel")
    )
    copy = compare("the copy", of("huge"), registered_and_copy)
    bare = compare("a bare launch", plain, between("ll", "empty kernel", "loop"), enqueue)
    nccl_enqueue = compare("NCCL's enqueue", plain, between("ll", "peer", "loop"), enqueue)
    grouped = compare("sequential", of("grouped"), grouped_and_sequential)
    tcp_small = compare("NCCL up to 10 KiB", of("tcp"), peer, keep=lambda size: size <= 10 * KIB)
    tcp_large = compare("NCCL above", of("tcp"), peer, keep=lambda size: size > 10 * KIB)
    linear = [
        compare(f"linear, {name or 'plain'} buffers", of("huge"), tenfold(name), keep=lambda size: size == HUGE[-1])
        for name in (None, "registered")
    ]
    growth = [run.result.get("details", {}).get("allocated_while_timing_bytes") for run in of("huge") if run.started()]
    host = compare("mpi", of("host"), peer)
    registered = compare("the faster peer", of("registered"), between("ll", "peer", name="symmetric"))
    rows = [
        Target(
            "1 KiB to 1 MiB, against MSCCL++",
            "1.5× faster as a geometric mean, and slower at no size",
            [Rule(mscclpp, 1.5, mean=True), Rule(mscclpp, 1)],
        ),
        Target(
            "1 KiB to 1 MiB, against NCCL 2.30 or newer",
            "3× faster as a geometric mean",
            [Rule(nccl, 3, mean=True)],
        ),
        Target(
            "1 KiB, against the empty-kernel floor",
            "within 1.5×",
            [Rule(empty, 1.5, within=True)],
            f"{1 / min(overlapped.speedups().values()):.2f}× at worst against an empty kernel with overlapped launches"
            if overlapped.pairs
            else "",
        ),
        Target(
            "8 MiB to 160 MiB, plain buffers, against the faster peer",
            "1.3× faster as a geometric mean, and slower at no size",
            [Rule(large, 1.3, mean=True), Rule(large, 1)],
        ),
        Target(
            "64 MiB and up, communicator's buffers, against the copy floor",
            "within 1.3×",
            [Rule(copy, 1.3, within=True)],
        ),
        Target(
            "host time to enqueue one call, no graph",
            "within 1.2× of a bare driver launch, and no more than NCCL's",
            [Rule(bare, 1.2, mean=True, within=True), Rule(nccl_enqueue, 1, mean=True, within=True)],
        ),
        Target("16 grouped 10 KiB calls against 16 sequential ones, no graph", "3× faster", [Rule(grouped, 3)]),
        Target(
            "2 nodes over loopback TCP, against NCCL over sockets",
            "2× faster up to 10 KiB once warm, and no slower up to 64 MiB",
            [Rule(tcp_small, 2), Rule(tcp_large, 1)],
        ),
        Target(
            "10× the largest usual message (1.6 GiB)",
            "time within 1.1× of linear; no more scratch",
            [Rule(each, 1.1, within=True) for each in linear],
            f"{max(growth)} more bytes allocated than for 1 KiB" if growth and None not in growth else "",
            all(grown == 0 for grown in growth),
        ),
        Target("`host`, 2 ranks, up to 64 KiB, against the `mpi` back end", "no slower", [Rule(host, 1)]),
    ]
    if of("registered"):
        rows.append(Target("8 MiB to 160 MiB, registered buffers, against the faster peer", "", [Rule(registered, 1)]))
    return rows
