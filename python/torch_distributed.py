"""The adapter behind `--backend torch[:NAME]`: torch.distributed, as training jobs call it."""

import contextlib
import re
from collections.abc import Iterator

import torch
import torch.distributed as dist
from torch import Tensor

from ranksum import World

OPS = {
    "sum": dist.ReduceOp.SUM,
    "prod": dist.ReduceOp.PRODUCT,
    "max": dist.ReduceOp.MAX,
    "min": dist.ReduceOp.MIN,
    "avg": dist.ReduceOp.AVG,
}
# PyTorch refuses a type or an operation with an ordinary exception, in these words.
REFUSAL = re.compile(
    r"Invalid scalar type|Cannot use ReduceOp|Unsupported (Float8|reduc)|data type is not supported"
    r"|does not support|not implemented for|Unconvertible NCCL type|can't be cast to the desired",
    re.IGNORECASE,
)
# PyTorch 2.13 renamed these two, and warns of the old names.
all_gather_single = getattr(dist, "all_gather_single", dist.all_gather_into_tensor)
reduce_scatter_single = getattr(dist, "reduce_scatter_single", dist.reduce_scatter_tensor)


def create(world: World, backend: str | None = None) -> "TorchDistributed":
    return TorchDistributed(world, world.process_group(backend))


class TorchDistributed:
    def __init__(self, world: World, group: dist.ProcessGroup) -> None:
        self.world = world
        self.group = group
        self.job_ranks = dist.get_process_group_ranks(group)
        self.uses_nccl = "nccl" in dist.get_backend(group)
        self.waits_for_gpu = world.device.type == "cuda" and dist.get_backend(group) == "gloo"

    @contextlib.contextmanager
    def refusals(self, input: Tensor) -> Iterator[None]:
        # Some calls would raise inside an NCCL group and leave it open, so that no later call ran.
        if self.uses_nccl and input.dtype in (torch.uint32, torch.uint64):
            raise NotImplementedError(f"PyTorch does not pass {input.dtype} to NCCL")
        if self.waits_for_gpu and torch.cuda.is_current_stream_capturing():
            raise NotImplementedError("gloo waits for the GPU, so a graph cannot hold its calls")
        try:
            yield
        except (RuntimeError, TypeError, ValueError) as error:
            if REFUSAL.search(str(error)):
                raise NotImplementedError(str(error)) from None
            raise

    def all_reduce(self, input: Tensor, output: Tensor, op: str) -> None:
        with self.refusals(input):
            dist.all_reduce(output.copy_(input), OPS[op], self.group)

    def all_gather(self, input: Tensor, output: Tensor) -> None:
        with self.refusals(input):
            all_gather_single(output, input, self.group)

    def reduce_scatter(self, input: Tensor, output: Tensor, op: str) -> None:
        with self.refusals(input):
            reduce_scatter_single(output, input, OPS[op], self.group)

    def broadcast(self, input: Tensor, output: Tensor, root: int) -> None:
        with self.refusals(input):
            tensor = output.copy_(input) if self.world.rank == root else output
            dist.broadcast(tensor, self.job_ranks[root], self.group)

    def reduce(self, input: Tensor, output: Tensor, op: str, root: int) -> None:
        with self.refusals(input):
            # PyTorch may leave partial results in the other ranks' tensors.
            tensor = output.copy_(input) if self.world.rank == root else input.clone()
            dist.reduce(tensor, self.job_ranks[root], OPS[op], self.group)

    def gather(self, input: Tensor, output: Tensor, root: int) -> None:
        with self.refusals(input):
            dist.gather(input, self.blocks(output, root), self.job_ranks[root], self.group)

    def scatter(self, input: Tensor, output: Tensor, root: int) -> None:
        with self.refusals(input):
            dist.scatter(output, self.blocks(input, root), self.job_ranks[root], self.group)

    def blocks(self, whole: Tensor, root: int) -> list[Tensor] | None:
        return list(whole.tensor_split(self.world.size)) if self.world.rank == root else None

    def alltoall(self, input: Tensor, output: Tensor) -> None:
        with self.refusals(input):
            dist.all_to_all_single(output, input, group=self.group)

    def alltoallv(
        self, input: Tensor, output: Tensor, input_splits: list[int], output_splits: list[int]
    ) -> None:
        with self.refusals(input):
            dist.all_to_all_single(output, input, output_splits, input_splits, self.group)

    def sendrecv(self, input: Tensor, output: Tensor) -> None:
        rank, size = self.world.rank, self.world.size
        if size == 1:
            raise NotImplementedError("torch.distributed cannot send to the same rank")
        send = dist.P2POp(dist.isend, input, self.job_ranks[(rank + 1) % size], self.group)
        receive = dist.P2POp(dist.irecv, output, self.job_ranks[rank - 1], self.group)
        with self.refusals(input):
            for work in dist.batch_isend_irecv([send, receive]):
                work.wait()
