"""Loads an adapter's file."""

import functools
import hashlib
import importlib.util
import itertools
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from ranksum.errors import BadInputError, users_traceback

LARGEST_BYTES = 16 << 20
_numbers = itertools.count()


@dataclass(frozen=True)
class AdapterFile:
    path: Path
    sha256: str
    module: ModuleType


@functools.cache
def load(file: str) -> AdapterFile:
    """Runs the file as Python runs a script, and never from cached bytecode, which may be stale."""
    path = Path(os.path.abspath(os.path.expanduser(file)))
    source = _read(file, path)
    # Last, where a file such as vllm.py would otherwise hide the package that it imports.
    hides_package = path.stem.isidentifier() and importlib.util.find_spec(path.stem) is not None
    sys.path.insert(len(sys.path) if hides_package else 0, str(path.resolve().parent))
    module = ModuleType(f"ranksum_adapter_{next(_numbers)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    except BaseException as error:
        raise BadInputError(f"{file} cannot be loaded:\n{users_traceback(error)}") from None
    if not callable(getattr(module, "create", None)):
        raise BadInputError(
            f"{file} has no function create(world). `ranksum starter mine.py` writes an example"
        )
    return AdapterFile(path.resolve(), hashlib.sha256(source).hexdigest(), module)


def _read(file: str, path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            source = stream.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"cannot read {file}: {error.strerror}") from None
    if len(source) > LARGEST_BYTES:
        raise BadInputError(f"{file} is over the limit of {LARGEST_BYTES >> 20} MiB")
    if b"\0" in source:
        raise BadInputError(
            f"{file} is binary or UTF-16, which Python cannot run. Save it as UTF-8"
        )
    return source
