"""What an adapter is told about its communicator, and the ways in which its ranks can meet."""

import base64
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from ranksum import groups
from ranksum.tensors import view_of

T = TypeVar("T")


class World:
    """The ranks of one communicator. Its methods are collective among them."""

    def __init__(self, facts: dict[str, Any], ask_java: Callable[[str, object], Any]) -> None:
        self.rank: int = facts["rank"]
        self.size: int = len(facts["nodes"])
        self.device = torch.device(facts["device"])
        self.nodes: list[int] = facts["nodes"]
        """Each rank's node."""
        self.ranks_on_device: int = facts["ranks_on_device"]
        """Kernels that wait for each other must leave room for this many ranks' blocks."""
        self._members = groups.Members(
            self.rank, facts["job_ranks"], facts["job_size"], facts["hosts"], self.all_gather
        )
        self._ask_java = ask_java
        self._groups: dict[str, dist.ProcessGroup] = {}

    def process_group(self, backend: str | None = None) -> dist.ProcessGroup:
        """A torch.distributed group of these ranks: by default nccl on a GPU, else gloo."""
        on_gpu = self.device.type == "cuda"
        backend = backend or ("nccl" if on_gpu else "gloo")
        if backend not in self._groups:
            shares_gpu = on_gpu and self.ranks_on_device > 1
            self._groups[backend] = groups.create(self._members, backend, shares_gpu)
        return self._groups[backend]

    def all_gather(self, mine: T) -> list[T]:
        """Every rank's small picklable object, such as a memory handle."""
        everyones = self._ask_java("all_gather", base64.b64encode(pickle.dumps(mine)).decode())
        return [pickle.loads(base64.b64decode(theirs)) for theirs in everyones]

    def barrier(self) -> None:
        """Waits for the other ranks' Python, not for their devices."""
        self.all_gather(None)

    def peer_memory(self, nbytes: int) -> list[torch.Tensor]:
        """New zeroed uint8 memory on each rank, by rank. It is empty for those of other nodes."""
        return [
            view_of(address, [nbytes if address else 0], torch.uint8, self.device)
            for address in self._ask_java("peer_memory", nbytes)
        ]

    def _close(self) -> None:
        while self._groups:
            dist.destroy_process_group(self._groups.popitem()[1])
