"""A stand-in for a GPU. Values stay on the CPU, but storage is marked, and CUDA's rules of placement hold.

It cannot show what CUDA's own kernels compute, or how fast.
"""

from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
MAY_MIX = {
    "copy_",
    "_has_compatible_shallow_copy_type",
    "__set__",
    "backward",
    "grad",
    "view_as",
    "expand_as",
    "gru",  # whose counts of rows lie on the CPU
}


def is_on_gpu(tensor):
    return hasattr(tensor.untyped_storage(), "is_on_gpu")


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for member in value for tensor in tensors_in(member)]
    return [value] if isinstance(value, Tensor) else []


def placed(result, on_gpu):
    for tensor in tensors_in(result) if on_gpu else ():
        tensor.untyped_storage().is_on_gpu = True
    return result


class StandInGPU(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            return self.attribute(function, args[0])
        if name in ("to", "cpu", "cuda"):
            return self.move(name, *args, **kwargs)
        if name == "register_hook" and is_on_gpu(args[0]):
            return function(args[0], partial(self.call_hook, args[1]))
        given = tensors_in([*args, *kwargs.values()])
        on_gpu = any(map(is_on_gpu, given))
        if on_gpu:
            self.check(name, given)
        if kwargs.get("device") is not None:
            on_gpu, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", CPU
        result = function(*args, **kwargs)
        # What is changed in place, or is a view, stays where it was.
        stays = (
            isinstance(result, Tensor) and given and result.untyped_storage() is given[0].untyped_storage()
        )
        return result if stays else placed(result, on_gpu)

    def attribute(self, getter, tensor):
        on_gpu, name = is_on_gpu(tensor), getter.__self__.__name__
        answers = {"device": GPU if on_gpu else CPU, "is_cuda": on_gpu, "is_cpu": not on_gpu}
        if name in answers:
            return answers[name]
        # Autograd runs unseen, and a gradient lies where its parameter does.
        return placed(getter(tensor), on_gpu)

    def call_hook(self, hook, gradient):
        gradient = placed(gradient.clone(), True)
        with self:
            return hook(gradient)

    def move(self, name, tensor, *args, **kwargs):
        device, dtype = torch._C._nn._parse_to(*args, **kwargs)[:2] if name == "to" else (name, None)
        on_gpu = is_on_gpu(args[0] if tensors_in(args) else tensor)
        if device is not None and not tensors_in(args):
            on_gpu = torch.device(device).type == "cuda"
        return placed(tensor.to(dtype or tensor.dtype, copy=on_gpu != is_on_gpu(tensor)), on_gpu)

    def check(self, name, given):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name in MAY_MIX:
            return
        first_is_on_gpu = is_on_gpu(given[0])
        if name in ("__getitem__", "__setitem__") and first_is_on_gpu:
            return  # an index on the CPU is copied over
        changes_first = name.startswith("__i") or (name.endswith("_") and not name.endswith("__"))
        # A single number on the CPU may be read, but not written.
        if any(x.dim() and not is_on_gpu(x) for x in given) or (changes_first and not first_is_on_gpu):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device, found cuda:0 and cpu")


@contextmanager
def stand_in_gpu(monkeypatch):
    """The CPU's generator draws the GPU's random numbers too."""
    answers = {
        "is_available": lambda: True,
        "get_device_name": lambda: "stand-in",
        "get_rng_state": lambda *_: torch.get_rng_state(),
        "set_rng_state": lambda state, *_: torch.set_rng_state(state),
        "_lazy_init": lambda: None,
        "is_current_stream_capturing": lambda: False,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    monkeypatch.setattr(torch.backends.cudnn, "is_acceptable", lambda _: False)
    with StandInGPU():
        yield
