"""One communicator's adapter, and the state of PyTorch around each call of it."""

import contextlib
import functools
import gc
import inspect
import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ranksum.errors import BadInputError, UncapturableError, UnfitError
from ranksum.tensors import dtype_named, view_of
from ranksum.world import World

Prepared = tuple[Callable[..., object], list[Any], dict[str, Any]]

MOST_PREPARED = 4096
FORBIDDEN_IN_CAPTURE = re.compile(
    r".*(stream is capturing|capturing (blocking )?stream|during .*capture).*"
)


@functools.lru_cache(maxsize=64)
def _external_stream(handle: int, device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.ExternalStream(handle, device)  # type: ignore[no-untyped-call]


class Adapter:
    def __init__(self, create: Callable[[World], object], world: World) -> None:
        self._world = world
        self._on_gpu = world.device.type == "cuda"
        if self._on_gpu and not torch.cuda.is_available():
            raise UnfitError(
                f"PyTorch {torch.__version__} cannot use this GPU. "
                "Install a build for its CUDA driver, or run with --device host"
            )
        self._prepared: dict[tuple[bytes, int, int], Prepared] = {}
        self._own_buffers: dict[int, torch.Tensor] = {}
        self._capture = contextlib.ExitStack()
        self._capturing = False
        self._graph_pool: torch.cuda.MemPool | None = None
        with self._setting_up():
            self._users: Any = create(world)

    @contextlib.contextmanager
    def _setting_up(self) -> Iterator[None]:
        """What the adapter queues outside a call must be done before ranksum's streams go on."""
        if self._on_gpu:
            torch.cuda.set_device(self._world.device)
            torch.cuda.set_stream(torch.cuda.default_stream())
        yield
        if self._on_gpu:
            torch.cuda.synchronize()

    def call(self, description: bytes, input: int, output: int, stream: int) -> None:
        key = (description, input, output)
        if key not in self._prepared:
            if len(self._prepared) >= MOST_PREPARED:
                self._prepared.clear()
            self._prepared[key] = self._prepare(json.loads(description), input, output)
        method, arguments, keywords = self._prepared[key]
        if self._on_gpu:
            torch.cuda.set_stream(_external_stream(stream, self._world.device))
        # New tensor objects each time, as the adapter may reshape them in place.
        fresh = {id(one): one.detach() for one in arguments if type(one) is torch.Tensor}
        try:
            method(*[fresh.get(id(one), one) for one in arguments], **keywords)
        except RuntimeError as error:
            if self._capturing and (found := FORBIDDEN_IN_CAPTURE.search(str(error))):
                raise UncapturableError(found.group()) from None
            raise

    def _prepare(self, call: dict[str, Any], input: int, output: int) -> Prepared:
        method = self._method(call["method"], list(call["keywords"]))
        # Through the cache, the input and the output of a call in place are one object.
        view = functools.cache(self._view)

        def value_of(argument: object) -> object:
            if not isinstance(argument, dict):
                return argument
            dtype = dtype_named(argument["type"])
            address = (output if argument["in_output"] else input) + argument["offset"]
            return view(address + -address % dtype.itemsize, tuple(argument["shape"]), dtype)

        keywords = {name: value_of(argument) for name, argument in call["keywords"].items()}
        return method, list(map(value_of, call["arguments"])), keywords

    def _method(self, name: str, keywords: list[str]) -> Callable[..., object]:
        method: Callable[..., object] | None = getattr(self._users, name, None)
        if method is None:
            raise NotImplementedError(f"the adapter has no method {name}")
        for keyword in keywords:
            try:
                inspect.signature(method).bind_partial(**{keyword: None})
            except TypeError:
                raise NotImplementedError(f"{name} has no parameter {keyword}") from None
        return method

    def _view(self, address: int, shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
        # Libraries know their own buffers by the storage, so those are cut from the original.
        for start, buffer in self._own_buffers.items():
            if start <= address < start + buffer.numel():
                piece = buffer[address - start :][: math.prod(shape) * dtype.itemsize]
                return piece.view(dtype).view(shape)
        return view_of(address, shape, dtype, self._world.device)

    def begin_capture(self) -> None:
        with self._setting_up():
            if hasattr(self._users, "capture"):
                self._capture.enter_context(self._users.capture())
        if self._on_gpu:
            # As in PyTorch's own capture, only graphs may reuse what a graph's calls have freed.
            self._graph_pool = self._graph_pool or torch.cuda.MemPool()
            self._capture.enter_context(torch.cuda.use_mem_pool(self._graph_pool))
            self._capturing = True

    def end_capture(self) -> None:
        self._capturing = False
        with self._setting_up():
            self._capture.close()

    def allocate(self, nbytes: int) -> int | None:
        """The address of a new buffer of the adapter's own, if it has such."""
        if not hasattr(self._users, "allocate"):
            return None
        with self._setting_up():
            buffer = self._users.allocate(max(nbytes, 1))
        if not (
            isinstance(buffer, torch.Tensor)
            and buffer.device == self._world.device
            and buffer.is_contiguous()
            and buffer.nbytes >= nbytes
        ):
            raise BadInputError(
                f"the adapter's allocate({nbytes}) must return a contiguous tensor "
                f"of that many bytes on {self._world.device}"
            )
        self._prepared.clear()
        self._own_buffers[buffer.data_ptr()] = buffer.view(-1).view(torch.uint8)
        return buffer.data_ptr()

    def free(self, address: int) -> None:
        self._prepared.clear()
        del self._own_buffers[address]

    def close(self) -> None:
        with self._setting_up():
            self._prepared.clear()
            self._own_buffers.clear()
            if hasattr(self._users, "close"):
                self._users.close()
            self._users = None
            gc.collect()
            self._world._close()
        self._graph_pool = None
        if self._on_gpu:
            torch.cuda.empty_cache()
