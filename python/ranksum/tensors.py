"""Torch tensors over memory that ranksum owns."""

import math
from collections.abc import Sequence

import torch

# Where nccl-tests' name for a type is not PyTorch's.
TORCH_NAMES = {"f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}


def dtype_named(name: str) -> torch.dtype:
    dtype = getattr(torch, TORCH_NAMES.get(name, name), None)
    if not isinstance(dtype, torch.dtype):
        raise NotImplementedError(f"PyTorch {torch.__version__} has no {name}")
    return dtype


def view_of(
    address: int, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> torch.Tensor:
    # The public ways take the device from the pointer, and so would copy a peer's memory.
    storage = torch._C._construct_storage_from_data_pointer(
        address, device, math.prod(shape) * dtype.itemsize
    )
    return torch.empty(0, dtype=dtype, device=device).set_(storage, 0, shape)  # type: ignore[call-overload,no-any-return]
