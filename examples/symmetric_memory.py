"""PyTorch's symmetric-memory all-reduce, on the GPUs of one node.

ranksum -np 4 sweep --backend py:examples/symmetric_memory.py
"""

import os

import torch
import torch.distributed._symmetric_memory as symmetric

from ranksum import World

LARGEST_BYTES = 8 << 20
ONE_SHOT_BYTES = 256 << 10

contract = {
    "types": ["float", "bfloat16"],
    "ops": ["sum"],
    "multiple_of": 16,
    "alignment": 16,
    "max_size": LARGEST_BYTES,
    "empty": False,
}


def create(world: World) -> "SymmetricMemory":
    if world.device.type != "cuda" or len(set(world.nodes)) > 1:
        raise NotImplementedError("symmetric memory needs the GPUs of one node")
    if world.ranks_on_device > 1:
        os.environ["TORCH_SYMM_MEM_ALLOW_OVERLAPPING_DEVICES"] = "1"
    return SymmetricMemory(world)


class SymmetricMemory:
    def __init__(self, world: World) -> None:
        group = world.process_group("gloo")
        self.name = group.group_name
        self.has_two_shot = world.size in (2, 4, 8)
        self.buffer = symmetric.empty(LARGEST_BYTES, dtype=torch.uint8, device=world.device)
        symmetric.rendezvous(self.buffer, group)

    def all_reduce(self, input: torch.Tensor, output: torch.Tensor, op: str) -> None:
        staged = self.buffer[: input.nbytes].view(input.dtype)
        if input.nbytes > ONE_SHOT_BYTES and self.has_two_shot:
            torch.ops.symm_mem.two_shot_all_reduce_out(staged.copy_(input), op, self.name, output)
        else:
            torch.ops.symm_mem.one_shot_all_reduce_copy_out(staged, input, op, self.name, output)
