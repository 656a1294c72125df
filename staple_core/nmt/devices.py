"""Put a checkpoint's weights on the device that the run asks for."""

import ctypes
import sys
from collections.abc import Sequence

from staple_core.context import Context
from staple_core.errors import StapleError, require
from staple_core.nmt.checkpoint import Checkpoint
from staple_core.nmt.loaders.folder import first_line
from staple_core.translator import Translator


def resolve_device(name: str) -> str:
    """`cpu`, or a device that torch has been seen to reach."""
    if name == "cpu" or (name == "auto" and not _has_cuda_driver()):
        return "cpu"
    torch = require("torch", "nmt")
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = first_line(error)
        raise StapleError(f"cannot use --device {name} ({reason}); try --device cpu") from None
    return name


def open_translator(checkpoints: Sequence[Checkpoint], context: Context) -> Translator:
    """Our search over one model, or over an ensemble of models that share a tokenizer."""
    device = resolve_device(context.device)
    require("numba", "nmt")
    from staple_core.nmt.tree_translator import TreeTranslator

    if device == "cpu":
        from staple_core.nmt.cpu.kernels import CpuKernels

        int8 = context.precision != "float32"
        on_cpu = [CpuKernels(each, int8) for each in checkpoints]
        return TreeTranslator(checkpoints, on_cpu, context.cores, reuse_endings=int8)
    if context.precision == "int8":
        raise StapleError("--precision int8 is for CPUs; leave it out, or give --device cpu")
    from staple_core.nmt.torch_kernels import TorchKernels, to_tensors

    on_gpu = [TorchKernels(c.architecture, to_tensors(c.weights, device)) for c in checkpoints]
    return TreeTranslator(checkpoints, on_gpu, threads=1)


def _has_cuda_driver() -> bool:
    """Asking torch would cost every run on a CPU a second of imports."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
