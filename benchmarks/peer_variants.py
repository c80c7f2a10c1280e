"""The peers that the user names, and which of them can share a job."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

# The libraries that the targets name, by their keys.
KNOWN = {
    "flashinfer": "FlashInfer",
    "vllm": "vLLM",
    "pytorch": "PyTorch",
    "mscclpp": "MSCCL++",
    "nccl": "NCCL",
}


class BadPeer(Exception):
    """A --peer that cannot be run."""


@dataclass
class Variant:
    """One peer with one choice of settings. Empty `rows` and `ranks` stand for all."""

    peer: str
    backend: str
    env: dict[str, str] = field(default_factory=dict)
    rows: list[str] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)

    def takes(self, row: str, ranks: int) -> bool:
        return row in (self.rows or [row]) and ranks in (self.ranks or [ranks])

    def clashes_with(self, other: Variant) -> bool:
        """One process has one environment, which all variants of a library would read."""
        if self.peer == other.peer and self.env != other.env:
            return True
        shared = self.env.keys() & other.env.keys()
        return self.backend == other.backend or any(self.env[k] != other.env[k] for k in shared)


def title(peer: str) -> str:
    return KNOWN.get(peer, peer)


def without_directory(backend: str) -> str:
    kind, _, path = backend.partition(":")
    return f"{kind}:{Path(path).name}" if path else kind


def parse(words: Sequence[str], known_rows: Iterable[str]) -> Variant:
    """Reads NAME BACKEND [VARIABLE=VALUE | rows=LIST | ranks=LIST]..."""
    if len(words) < 2:
        raise BadPeer("it takes a name and a back end, such as vLLM py:vllm_kernel.py")
    name, backend, *settings = words
    key = name.lower().replace("++", "pp")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", key) or key == "ll":
        raise BadPeer(f"a peer's name is up to 40 letters, digits, - and _, and not ll: '{name}'")
    variant = Variant(key, located(backend))
    for setting in settings:
        variable, equals, value = setting.partition("=")
        if variable == "rows" and set(value.split(",")) <= set(known_rows):
            variant.rows = value.split(",")
        elif variable == "ranks" and re.fullmatch(r"\d+(,\d+)*", value):
            variant.ranks = [int(count) for count in value.split(",")]
        elif equals and re.fullmatch(r"[A-Z_]\w*", variable):
            variant.env[variable] = value
        else:
            raise BadPeer(f"'{setting}' is not VARIABLE=VALUE, or a list of rows= or ranks=")
    return variant


def located(backend: str) -> str:
    """With its file's whole path, since the jobs run in another directory."""
    kind, _, path = backend.partition(":")
    if "," in backend or backend == "ll":
        raise BadPeer(f"'{backend}' is not one back end other than ll")
    if not path or kind == "torch":
        return backend
    if not Path(path).is_file():
        raise BadPeer(f"there is no file {path}")
    return f"{kind}:{Path(path).absolute()}"


def sharing_jobs(variants: Iterable[Variant]) -> list[list[Variant]]:
    """Few groups, since a job takes longer to start than a peer takes to time."""
    groups: list[list[Variant]] = []
    for variant in variants:
        for group in groups:
            if not any(variant.clashes_with(other) for other in group):
                group.append(variant)
                break
        else:
            groups.append([variant])
    return groups
