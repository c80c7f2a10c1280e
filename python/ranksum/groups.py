"""Makes torch.distributed groups over any subset of the job's ranks, with no help from the rest."""

import functools
import importlib
import os
import socket
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch.distributed as dist
from torch._C._distributed_c10d import PrefixStore, Store, TCPStore
from torch.distributed import distributed_c10d as c10d

from ranksum.errors import BadInputError

# ranksum's watchdog finds hangs, and says more about them.
NO_TIMEOUT = timedelta(days=7)
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Members:
    rank: int
    job_ranks: list[int]
    job_size: int
    hosts: list[str]
    all_gather: Callable[[Any], list[Any]]

    @property
    def on_one_machine(self) -> bool:
        return len(set(self.hosts)) == 1

    @property
    def job_rank(self) -> int:
        return self.job_ranks[self.rank]


def create(members: Members, backend: str, shares_gpu: bool) -> dist.ProcessGroup:
    _require(backend)
    _choose_network(members, shares_gpu)
    host = LOOPBACK if members.on_one_machine else os.environ.get("MASTER_ADDR", members.hosts[0])
    offer = (host, _server(members.on_one_machine).port) if members.rank == 0 else None
    answers = members.all_gather((offer, uuid.uuid4().hex, dist.is_initialized()))
    address, name, _ = answers[0]
    store = PrefixStore(name, _client(*address))
    if not dist.is_initialized():
        whole_job = len(answers) == members.job_size and not any(answer[2] for answer in answers)
        _init_default_group(members, backend if whole_job else "fake", store)
    # new_group needs every rank of the job, or else reuses the names of destroyed groups.
    group: dist.ProcessGroup
    group, _ = c10d._new_process_group_helper(
        len(answers),
        members.rank,
        members.job_ranks,
        dist.Backend(backend),
        store,
        name,
        timeout=NO_TIMEOUT,
    )
    c10d._world.pg_group_ranks[group] = {job: own for own, job in enumerate(members.job_ranks)}
    return group


def _require(backend: str) -> None:
    if not dist.is_backend_available(backend):
        usable = filter(dist.is_backend_available, ("gloo", "nccl", "ucc"))
        raise BadInputError(
            f"this PyTorch has no torch.distributed back end '{backend}'. "
            f"It has {', '.join(usable)}"
        )


def _choose_network(members: Members, shares_gpu: bool) -> None:
    whole_job_here = members.on_one_machine and len(members.hosts) == members.job_size
    if whole_job_here:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if shares_gpu and "NCCL_MULTI_RANK_GPU_ENABLE" not in os.environ:
        # NCCL refuses two ranks on one GPU, unless it takes them for different hosts.
        os.environ.setdefault("NCCL_HOSTID", f"ranksum-{members.job_rank}")
        if whole_job_here:
            os.environ.setdefault("NCCL_SOCKET_IFNAME", "lo")


def _init_default_group(members: Members, backend: str, store: Store) -> None:
    """Much of torch.distributed needs a default group, if only to know this rank's number."""
    if backend == "fake":
        importlib.import_module("torch.testing._internal.distributed.fake_pg")
    dist.init_process_group(
        backend, store=store, rank=members.job_rank, world_size=members.job_size, timeout=NO_TIMEOUT
    )


@functools.cache
def _server(loopback_only: bool) -> TCPStore:
    """On a port of its own, as torchrun holds MASTER_PORT. It lasts as long as the process."""
    listener = socket.create_server((LOOPBACK if loopback_only else "", 0))
    port = listener.getsockname()[1]
    return TCPStore(
        LOOPBACK, port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach()
    )


@functools.cache
def _client(host: str, port: int) -> TCPStore:
    return TCPStore(host, port, timeout=NO_TIMEOUT)
