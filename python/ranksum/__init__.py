"""ranksum's side of a Python adapter. An adapter needs to import this only for its annotations."""

from ranksum.world import World

__all__ = ["World"]
