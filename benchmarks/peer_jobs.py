"""The bench jobs behind each row of the comparison with the peers."""

from dataclasses import dataclass, field, replace

from peer_variants import Variant, sharing_jobs

KIB = 1 << 10
MIB = 1 << 20
TYPES = ["float", "bfloat16"]
SMALL = [n * KIB for n in (1, 4, 10, 40, 160, 320, 1024)]
LARGE = [n * MIB for n in (8, 16, 32, 64, 128, 160)]
USUAL_LARGEST = 160 * MIB
HUGE = [64 * MIB, USUAL_LARGEST, 10 * USUAL_LARGEST]
TCP_SMALL = [8, KIB, 10 * KIB, 160 * KIB, MIB]
TCP_LARGE = [8 * MIB, 64 * MIB]
HOST = [8, 64, 512, KIB, 4 * KIB, 10 * KIB, 32 * KIB, 64 * KIB]
GROUPED = [10 * KIB]
BEST = [n * KIB for n in (1, 10, 40, 160, 320, 640, 1280, 2560, 8192)]
DEPENDENT = [size for size in BEST if size <= 160 * KIB]
OTHER_COLLECTIVES = ["all_gather", "reduce_scatter", "alltoall"]
HIDDEN = 5120
ELEMENT_BYTES = {"float": 4, "bfloat16": 2}
TOKENS = [1 << power for power in range(9)]

ROWS = {
    "best": "1 KiB to 8 MiB against the fastest of all peers",
    "dependent": "the same up to 160 KiB, with a dependent kernel between calls",
    "symmetric": "1 KiB to 64 MiB in registered buffers against NCCL's symmetric kernels",
    "fused": "all-reduce with RMSNorm against FlashInfer's fused kernel",
    "collectives": "all-gather, reduce-scatter and all-to-all against NCCL",
    "tuned": "ll's built-in choice against the fastest that --tune finds",
    "bare-mpi": "2 nodes over loopback TCP against bare MPI",
    "small": "1 KiB to 1 MiB against NCCL and MSCCL++, the empty kernel and the time to enqueue",
    "large": "8 MiB to 160 MiB against the faster peer",
    "huge": "the communicator's buffers against the copy floor, and 1.6 GiB against linear",
    "grouped": "16 grouped calls against 16 sequential ones",
    "tcp": "2 nodes over loopback TCP against NCCL over sockets",
    "host": "the host device against the mpi back end",
    "registered": "8 MiB to 160 MiB in each library's own buffers; no target, so not run by default",
}
TARGET_ROWS = [row for row in ROWS if row != "registered"]

SIZES = {
    "best": sorted({*BEST, *SMALL}),
    "dependent": DEPENDENT,
    "symmetric": [*BEST, 64 * MIB],
    "fused": sorted({tokens * HIDDEN * width for tokens in TOKENS for width in ELEMENT_BYTES.values()}),
    "collectives": [KIB, 10 * KIB, 40 * KIB, 320 * KIB, MIB, 8 * MIB, 64 * MIB],
    "tuned": sorted({*BEST, *(size * KIB << n for size in (2, 3) for n in range(11)), 4 * MIB, 64 * MIB}),
    "bare-mpi": [MIB, *TCP_LARGE],
    "small": SMALL,
    "large": LARGE,
    "huge": HUGE,
    "grouped": GROUPED,
    "host": HOST,
    "registered": LARGE,
}
# The peers that a row is against, where that is not all of them.
RIVALS = {
    "symmetric": ["nccl"],
    "fused": ["flashinfer"],
    "collectives": ["nccl"],
    "small": ["nccl", "mscclpp"],
    "large": ["nccl", "mscclpp"],
    "tcp": ["nccl"],
    "registered": ["nccl", "mscclpp"],
}
COLLECTIVES = {"fused": ["all_reduce_rmsnorm"], "collectives": OTHER_COLLECTIVES}

NCCL = {
    "NCCL_MULTI_RANK_GPU_ENABLE": "1",
    "NCCL_NVLS_ENABLE": "0",
    # Saves NCCL an event for each call. bench waits for a replay before it makes a plain call.
    "NCCL_GRAPH_MIXING_SUPPORT": "0",
}
MSCCLPP = {"MSCCLPP_FORCE_DISABLE_NVLS": "1"}
TCP = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "RANKSUM_WRAPPER": "benchmarks/as_two_hosts.sh",
}
SOCKET_THREADS = {"NCCL_SOCKET_NTHREADS": "2", "NCCL_NSOCKS_PERTHREAD": "2"}


@dataclass
class Job:
    """One run of bench, with ll and these variants of peers. `rows` has the sizes of each row that it serves."""

    rows: dict
    ranks: int
    options: str
    variants: list = field(default_factory=list)
    setting: str = ""
    env: dict = field(default_factory=dict)
    types: list = field(default_factory=lambda: list(TYPES))
    collectives: list = field(default_factory=lambda: ["all_reduce"])

    def name(self):
        peers = "+".join(dict.fromkeys(variant.peer for variant in self.variants))[:100]
        return "-".join(part for part in ("+".join(self.rows), f"np{self.ranks}", peers, self.setting) if part)

    def sizes(self):
        return sorted({size for sizes in self.rows.values() for size in sizes})

    def settings(self):
        return {**self.env, **{name: value for variant in self.variants for name, value in variant.env.items()}}

    def narrowed(self, cases, variants):
        """The least job that has these variants time these (collective, type, size) cases."""
        collectives, types, sizes = (list(dict.fromkeys(column)) for column in zip(*cases))
        rows = {row: [size for size in own if size in sizes] for row, own in self.rows.items()}
        return replace(self, rows=rows, variants=variants, types=types, collectives=collectives)

    def arguments(self, timeout, shown=lambda backend: backend):
        backends = ["ll", *(shown(variant.backend) for variant in self.variants)]
        return [
            *("-np", str(self.ranks), "bench", "--backend", ",".join(backends)),
            *("--device", "host" if "host" in self.rows else "cuda"),
            *(("--collective", ",".join(self.collectives)) if self.collectives != ["all_reduce"] else ()),
            *("-d", ",".join(self.types), "-T", str(timeout)),
            *("--bytes" if "grouped" in self.rows else "--sizes", ",".join(map(str, self.sizes()))),
            *(() if self.rows.keys() & {"grouped", "tuned"} else ("--placement", "out")),
            *self.options.split(),
        ]


def nccl_variants(library, counts, thorough):
    """NCCL hangs unless the blocks of all ranks fit on the one GPU together. `thorough` also tries half as many."""
    for ranks in counts:
        most = min(64, 128 // ranks)
        for cap in [most, most // 2] if thorough else [most]:
            env = {**NCCL, "NCCL_MAX_CTAS": str(cap), "NCCL_MAX_NCHANNELS": str(cap)}
            rows = [row for row in ROWS if row != "tcp" or cap == most]
            yield Variant("nccl", f"nccl:{library}", env, rows, [ranks])


def own_sockets(ranks):
    """Against NCCL, which has its own connections, ll has too. Each takes a thread, so more ranks get fewer."""
    return {"RANKSUM_LL_SOCKETS": str(min(6, 16 // ranks))}


def mscclpp_variant(library):
    return Variant("mscclpp", f"nccl:{library}", MSCCLPP)


def jobs_of(wanted, ranks, variants, thorough):
    """Rows that differ only in sizes and peers share their jobs, as do peers whose settings allow it."""

    def with_peers(rows, options, setting="", env=None, sizes=None, only=None):
        rows = [row for row in rows if row in wanted]
        joining = [v for v in variants if only in (None, v.peer) and any(serves(v, row, ranks) for row in rows)]
        for index, group in enumerate(sharing_jobs(joining)):
            served = {row: sizes or SIZES[row] for row in rows if any(serves(v, row, ranks) for v in group)}
            collectives = [each for row in served for each in COLLECTIVES.get(row, ["all_reduce"])]
            label = setting + (str(index + 1) if index else "")
            yield Job(served, ranks, options, group, label, env or {}, collectives=list(dict.fromkeys(collectives)))

    def alone(row, options, env=None, sizes=None, setting=""):
        return [Job({row: sizes or SIZES[row]}, ranks, options, setting=setting, env=env or {})] if row in wanted else []

    dependent = f" --dependent {max(DEPENDENT)}" if "dependent" in wanted else ""
    yield from with_peers(["best", "dependent", "small"], "-G 1 -n 50 --samples 5" + dependent)
    yield from with_peers(["symmetric"], "-G 1 -n 50 --samples 3 -R 2")
    # Each of these calls is prepared and judged by itself, so their loops are shorter.
    yield from with_peers(["fused"], "-G 1 -n 25 --samples 3")
    yield from with_peers(["collectives"], "-G 1 -n 20 --samples 3 -R 0,2")
    yield from alone("tuned", "--tune=")
    yield from with_peers(["large"], "-G 1 -n 8 --samples 3")
    yield from with_peers(["registered"], "-G 1 -n 8 --samples 5 -R 2", env={"MSCCLPP_NCCL_SYMMETRIC_MEMORY": "1"})
    # Plain launches give the time to enqueue.
    for job in with_peers(["small"], "-G 0 -n 100 --samples 7", only="nccl"):
        yield replace(job, rows={"enqueue": SMALL})
    yield from alone("huge", "-n 4 -w 0 --samples 3 -G 0,1 -R 0,1")
    yield from alone("grouped", "--mode sequential,grouped --ops 16 --samples 51")
    small, large = "--nodes 2 -G 1 -n 50 -w 50 --samples 7", "--nodes 2 -G 1 -n 2 -w 8 --samples 5"
    yield from alone("bare-mpi", small, TCP, [MIB], "small")
    yield from alone("bare-mpi", large, TCP, TCP_LARGE)
    yield from with_peers(["tcp"], small, "small", {**TCP, **own_sockets(ranks)}, TCP_SMALL)
    yield from with_peers(["tcp"], large, "threads", {**TCP, **SOCKET_THREADS, **own_sockets(ranks)}, TCP_LARGE)
    if thorough:
        yield from with_peers(["tcp"], large, "large", {**TCP, **own_sockets(ranks)}, TCP_LARGE)
    if ranks == 2 and "host" in wanted:
        yield Job({"host": HOST}, ranks, "-G 1 -n 100 --samples 9", [Variant("mpi", "mpi")])


def serves(variant, row, ranks):
    return variant.takes(row, ranks) and variant.peer in RIVALS.get(row, [variant.peer])


def is_planned(collective, element, size):
    """The fused row's sizes are those of both types, so each has one that is not its own."""
    return collective != "all_reduce_rmsnorm" or size / (HIDDEN * ELEMENT_BYTES[element]) in TOKENS
