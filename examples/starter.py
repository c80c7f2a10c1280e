"""A ranksum adapter. Put your kernel's call in all_reduce, then run

ranksum -np 2 sweep --backend py:starter.py
"""

import torch
import torch.distributed as dist

from ranksum import World


def create(world: World) -> "Mine":
    """Runs on each rank of each new communicator."""
    return Mine(world)


class Mine:
    def __init__(self, world: World) -> None:
        # Also here: world.rank, .size, .device, .all_gather(object) and .peer_memory(bytes).
        self.group = world.process_group()

    def all_reduce(self, input: torch.Tensor, output: torch.Tensor, op: str) -> None:
        """Writes into output, on the current stream. In place, input and output are one tensor."""
        if op != "sum" or input.dtype not in (torch.float32, torch.float16, torch.bfloat16):
            raise NotImplementedError("only sums of floats")
        output.copy_(input)
        dist.all_reduce(output, group=self.group)
