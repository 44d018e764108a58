"""Checks where a user's tensors enter. A kernel trusts its shapes, and broadcasting hides a slip."""

import torch
from torch import Tensor

from emix.errors import EmixError


def require_shape(what: str, tensor: Tensor, *shape: int) -> None:
    if tensor.shape != shape or tensor.dtype != torch.float32:
        raise EmixError(
            f"{what} should be torch.float32 of shape {list(shape)}, "
            f"not {tensor.dtype} of {list(tensor.shape)}."
        )
