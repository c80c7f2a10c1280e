"""A one-shot all-reduce in Triton: each rank shows its input to all, then adds up what all show.

ranksum -np 4 sweep --backend py:examples/triton_one_shot.py

With TRITON_INTERPRET=1 it also runs, slowly, on --device host.
"""

import torch
import triton
import triton.language as tl

from ranksum import World

LARGEST_BYTES = 8 << 20
MOST_PROGRAMS = 16
TILE = 4096

contract = {"types": ["half", "bfloat16", "float"], "ops": ["sum"], "max_size": LARGEST_BYTES}


@triton.jit
def meet(flags: tl.tensor, rank: tl.tensor, RANKS: tl.constexpr) -> None:
    """A barrier among the programs of this number on all ranks."""
    row = tl.program_id(0) * RANKS
    own = tl.load(flags + rank).to(tl.pointer_type(tl.int32)) + row
    # The count lives on the device, as a graph replays the same arguments.
    turn = tl.atomic_add(own + rank, 0, sem="relaxed") + 1
    tl.debug_barrier()
    for peer in tl.static_range(RANKS):
        theirs = tl.load(flags + peer).to(tl.pointer_type(tl.int32)) + row
        tl.atomic_xchg(theirs + rank, turn, sem="release", scope="sys")
    for peer in tl.static_range(RANKS):
        # A peer may already be at the next barrier.
        while tl.atomic_add(own + peer, 0, sem="acquire", scope="sys") - turn < 0:
            pass
    tl.debug_barrier()


@triton.jit(do_not_specialize=["count", "rank"], do_not_specialize_on_alignment=["input", "output"])
def one_shot(
    input: tl.tensor,
    output: tl.tensor,
    count: tl.tensor,
    stages: tl.tensor,
    flags: tl.tensor,
    rank: tl.tensor,
    RANKS: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    first, stride = tl.program_id(0) * TILE, tl.num_programs(0) * TILE
    stage = tl.load(stages + rank).to(input.dtype)
    start = first
    while start < count:
        at = start + tl.arange(0, TILE)
        tl.store(stage + at, tl.load(input + at, mask=at < count), mask=at < count)
        start += stride
    meet(flags, rank, RANKS)
    start = first
    while start < count:
        at = start + tl.arange(0, TILE)
        total = tl.zeros([TILE], tl.float32)
        for peer in tl.static_range(RANKS):
            theirs = tl.load(stages + peer).to(input.dtype)
            total += tl.load(theirs + at, mask=at < count, volatile=True).to(tl.float32)
        tl.store(output + at, total.to(output.dtype.element_ty), mask=at < count)
        start += stride
    # No rank may show its next input while another still reads this one.
    meet(flags, rank, RANKS)


def create(world: World) -> "OneShot":
    if len(set(world.nodes)) > 1:
        raise NotImplementedError("the ranks must be on one node")
    if world.device.type == "cpu" and not triton.knobs.runtime.interpret:
        raise NotImplementedError("Triton needs a GPU, or TRITON_INTERPRET=1")
    return OneShot(world)


class OneShot:
    def __init__(self, world: World) -> None:
        self.world = world
        self.stages = self.addresses(LARGEST_BYTES)
        self.flags = self.addresses(4 * MOST_PROGRAMS * world.size)

    def addresses(self, nbytes: int) -> torch.Tensor:
        pointers = [memory.data_ptr() for memory in self.world.peer_memory(nbytes)]
        return torch.tensor(pointers, dtype=torch.int64, device=self.world.device)

    def all_reduce(self, input: torch.Tensor, output: torch.Tensor, op: str) -> None:
        count, world = input.numel(), self.world
        if count > 0:
            grid = (min(MOST_PROGRAMS, triton.cdiv(count, TILE)),)
            one_shot[grid](
                input, output, count, self.stages, self.flags, world.rank, world.size, TILE
            )
