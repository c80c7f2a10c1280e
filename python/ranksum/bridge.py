"""The two C functions through which Java calls Python. Requests and replies are JSON texts.

A reply holds "value", or the one key that errors.reply_to gives an exception.
"""

import atexit
import ctypes
import faulthandler
import gc
import json
import platform
import signal
import threading
from typing import Any

import torch

from ranksum import errors, loading
from ranksum.adapter import Adapter
from ranksum.world import World

Word = ctypes.c_int64
TextFunction = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)
MFD_CLOEXEC = 1
STACKS_SIGNAL = signal.SIGRTMIN + 5

_adapters: dict[int, Adapter] = {}
_thread = threading.local()


def _facts(file: str) -> dict[str, Any]:
    adapter = loading.load(file)
    version = f"PyTorch {torch.__version__}, Python {platform.python_version()}"
    return {"path": str(adapter.path), "sha256": adapter.sha256, "version": version}


def _contract(file: str) -> object:
    contract = getattr(loading.load(file).module, "contract", None)
    if not isinstance(contract, dict | None):
        raise errors.BadInputError(f"the contract in {file} must be a dict")
    try:
        json.dumps(contract, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise errors.BadInputError(
            f"the contract in {file} must be plain data, such as 'bfloat16' for a type: {error}"
        ) from None
    return contract


def _open(number: int, file: str, options: dict[str, str], world: dict[str, Any]) -> None:
    java = TextFunction(world["service"])

    def ask_java(what: str, argument: object) -> object:
        reply = json.loads(java(json.dumps({what: argument}).encode()))
        if "value" not in reply:
            raise RuntimeError(reply["error"])
        return reply["value"]

    module = loading.load(file).module

    def create(own: World) -> object:
        made = module.create(own, **options)
        if made is None:
            raise errors.BadInputError(f"create(world) in {file} returned None, not an object")
        if hasattr(made, "contract") and not hasattr(module, "contract"):
            raise errors.BadInputError(f"in {file}, move contract to the top level of the file")
        return made

    _adapters[number] = Adapter(create, World(world, ask_java))


def _close(number: int) -> None:
    _adapters.pop(number).close()


def _memory() -> dict[str, int]:
    return {
        "PyTorch allocated": torch.cuda.memory_allocated(),
        "PyTorch reserved": torch.cuda.memory_reserved(),
        "PyTorch peak allocated": torch.cuda.max_memory_allocated(),
        "PyTorch peak reserved": torch.cuda.max_memory_reserved(),
    }


def _finish() -> None:
    """Java is about to exit, under an interpreter that cannot be finalised from this thread."""
    if not _adapters:
        atexit._run_exitfuncs()
    libc = ctypes.CDLL(None)
    libc.fflush(None)
    # The last exit handler runs first. This one skips C++ destructors that would call Python.
    libc.on_exit(libc._exit, None)


_REQUESTS: dict[str, Any] = {
    "facts": _facts,
    "contract": _contract,
    "open": _open,
    "begin_capture": lambda number: _adapters[number].begin_capture(),
    "end_capture": lambda number: _adapters[number].end_capture(),
    "allocate": lambda number, nbytes: _adapters[number].allocate(nbytes),
    "free": lambda number, address: _adapters[number].free(address),
    "close": _close,
    "memory": _memory,
    "finish": _finish,
}


def _keep_thread() -> None:
    """Python would otherwise forget a Java thread, and its thread-local data, after each call."""
    if not hasattr(_thread, "reply"):
        _thread.reply = None
        ctypes.pythonapi.PyGILState_Ensure()


def _send(reply: object) -> int:
    _thread.reply = ctypes.create_string_buffer(json.dumps(reply).encode())
    return ctypes.addressof(_thread.reply)


def _request(text: bytes) -> int:
    _keep_thread()
    try:
        name, *arguments = json.loads(text)
        return _send({"value": _REQUESTS[name](*arguments)})
    except BaseException as error:
        return _send(errors.reply_to(error))


def _call(number: int, description: bytes, input: int, output: int, stream: int) -> int:
    """The launch path, where success has no reply."""
    _keep_thread()
    try:
        _adapters[number].call(description, input, output, stream)
    except BaseException as error:
        return _send(errors.reply_to(error, json.loads(description)["text"]))
    return 0


_C_FUNCTIONS = (
    ctypes.CFUNCTYPE(Word, ctypes.c_char_p)(_request),
    ctypes.CFUNCTYPE(Word, Word, ctypes.c_char_p, Word, Word, Word)(_call),
)


def entries() -> str:
    """The two functions, and the signal that writes every thread's stack to a file descriptor."""
    # faulthandler needs no interpreter lock, which a hung call may hold.
    stacks = ctypes.CDLL(None).memfd_create(b"python-stacks", MFD_CLOEXEC)
    faulthandler.register(STACKS_SIGNAL, stacks, all_threads=True)
    # Spares each closing communicator a walk through all of PyTorch's objects.
    gc.freeze()
    functions = [ctypes.cast(function, ctypes.c_void_p).value for function in _C_FUNCTIONS]
    return ",".join(map(str, [*functions, STACKS_SIGNAL, stacks]))
