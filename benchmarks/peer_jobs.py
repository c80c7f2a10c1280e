"""The bench jobs behind each row of the comparison with the peers."""

from dataclasses import dataclass, field

KIB = 1 << 10
MIB = 1 << 20
TYPES = ["float", "bfloat16"]
SMALL = [n * KIB for n in (1, 2, 4, 8, 10, 16, 32, 64, 128, 160, 256, 512, 1024)]
LARGE = [n * MIB for n in (8, 16, 32, 64, 128, 160)]
USUAL_LARGEST = 160 * MIB
HUGE = [64 * MIB, USUAL_LARGEST, 10 * USUAL_LARGEST]
TCP_SMALL = [8, KIB, 10 * KIB, 160 * KIB, MIB]
TCP_LARGE = [8 * MIB, 64 * MIB]
HOST = [8, 64, 512, KIB, 4 * KIB, 10 * KIB, 32 * KIB, 64 * KIB]
GROUPED = [10 * KIB]

ROWS = {
    "small": "1 KiB to 1 MiB against each peer, the empty kernel and the time to enqueue",
    "large": "8 MiB to 160 MiB against the faster peer",
    "huge": "the communicator's buffers against the copy floor, and 1.6 GiB against linear",
    "grouped": "16 grouped calls against 16 sequential ones",
    "tcp": "2 nodes over loopback TCP against NCCL over sockets",
    "host": "the host device against the mpi back end",
    "registered": "8 MiB to 160 MiB in each library's own buffers; no target, so not run by default",
}
TARGET_ROWS = [row for row in ROWS if row != "registered"]

AGAINST_BOTH_PEERS = {
    "small": (SMALL, "-n 100 --samples 7"),
    "large": (LARGE, "-n 8 --samples 5"),
    "registered": (LARGE, "-n 8 --samples 5 -R 2"),
}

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
    """One run of bench, with ll and at most one peer: a peer's hang costs no other figure."""

    row: str
    ranks: int
    sizes: list
    options: str
    peer: str = ""
    setting: str = ""
    env: dict = field(default_factory=dict)
    types: list = field(default_factory=lambda: list(TYPES))

    def name(self):
        return "-".join(part for part in (self.row, f"np{self.ranks}", self.peer, self.setting) if part)

    def arguments(self, libraries, timeout):
        backends = ["ll"]
        if self.peer:
            backends.append(f"nccl:{libraries[self.peer]}" if self.peer != "mpi" else "mpi")
        sizes = ",".join(map(str, self.sizes))
        return [
            *("-np", str(self.ranks), "bench", "--backend", ",".join(backends)),
            *("--device", "host" if self.row == "host" else "cuda"),
            *("-d", ",".join(self.types), "-T", str(timeout)),
            *(("--bytes", sizes) if self.row == "grouped" else ("--sizes", sizes, "--placement", "out")),
            *self.options.split(),
        ]


def nccl_settings(ranks, thorough):
    """By name. NCCL hangs unless the blocks of all ranks fit on the one GPU together."""
    most = min(64, 128 // ranks)
    return {
        f"cap{cap}": {**NCCL, "NCCL_MAX_CTAS": str(cap), "NCCL_MAX_NCHANNELS": str(cap)}
        for cap in ([most, most // 2] if thorough else [most])
    }


def jobs_of(row, ranks, thorough):
    """`thorough` adds other settings of NCCL; each case then counts with NCCL's best."""
    nccl = nccl_settings(ranks, thorough)
    if row in AGAINST_BOTH_PEERS:
        sizes, options = AGAINST_BOTH_PEERS[row]
        # Plain launches give the time to enqueue.
        ways = "0,1" if row == "small" else "1"
        for setting, env in nccl.items():
            yield Job(row, ranks, sizes, f"{options} -G {ways}", "nccl", setting, env)
        symmetric = {"MSCCLPP_NCCL_SYMMETRIC_MEMORY": "1"} if row == "registered" else {}
        yield Job(row, ranks, sizes, f"{options} -G 1", "mscclpp", env={**MSCCLPP, **symmetric})
    elif row == "huge":
        yield Job(row, ranks, HUGE, "-n 4 -w 0 --samples 3 -G 0,1 -R 0,1")
    elif row == "grouped":
        yield Job(row, ranks, GROUPED, "--mode sequential,grouped --ops 16 --samples 51")
    elif row == "tcp":
        env = {**next(iter(nccl.values())), **TCP}
        small, large = "--nodes 2 -G 1 -n 50 -w 50 --samples 7", "--nodes 2 -G 1 -n 2 -w 0 --samples 3"
        yield Job(row, ranks, TCP_SMALL, small, "nccl", "small", env)
        yield Job(row, ranks, TCP_LARGE, large, "nccl", "large", env)
        if thorough:
            yield Job(row, ranks, TCP_LARGE, large, "nccl", "threads", {**env, **SOCKET_THREADS})
    elif ranks == 2:
        yield Job(row, ranks, HOST, "-G 1 -n 100 --samples 9", "mpi")
