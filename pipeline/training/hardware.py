"""Picks the device and precision, and says what they were."""

import ctypes
import platform
from importlib.metadata import version
from typing import Any

import torch

from pipeline.core.devices import gpu_problem, pick_device
from pipeline.core.errors import UserError
from pipeline.model.settings import NetworkSettings

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_NARROWEST_FOR_CPU_BF16 = 128  # measured in docs/performance.md


def prepare_device() -> torch.device:
    """Sets torch up for speed, and gives the device to work on.

    Call it before any tensor work: threads take their floating-point mode when they start.
    """
    torch.set_flush_denormal(True)  # sharp attention underflows, and denormals are very slow
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its activations back to the kernel and faults them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    # cuDNN's attention plans anew for each shape, and batches come in hundreds of shapes.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.backends.cudnn.allow_tf32 = False  # fp32 is to mean the same on every device
    return pick_device()


def require_gpu() -> torch.device:
    """As `prepare_device`, for work that makes no sense on the CPU."""
    if problem := gpu_problem():
        raise UserError(problem)
    if not torch.cuda.is_available():
        raise UserError("no NVIDIA GPU is visible. `cnaqanet bench` measures the CPU.")
    return prepare_device()


def pick_precision(wanted: str, device: torch.device, network: NetworkSettings) -> str:
    """Settles `auto` by a rule and not by timing, so that a machine always gives the same answer.

    Emulated bf16 is many times slower than fp32. Native bf16 speeds up a CPU's matrix products,
    but for a narrow network the conversions around them can cost more than that gains.
    """
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        pays = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
        is_wide = bool(network.pretrained) or network.hidden >= _NARROWEST_FOR_CPU_BF16
        pays = native and is_wide
    return "bf16" if pays else "fp32"


def describe(device: torch.device, precision: str) -> dict[str, Any]:
    """The hardware and the packages' versions, for a run's record."""
    packages = ("torch", "numpy", "spacy", "transformers", "word2number")
    return {
        "hardware": {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "cpu": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(),
            "threads": torch.get_num_threads(),
            "precision": precision,
        },
        "versions": {"python": platform.python_version(), **{p: version(p) for p in packages}},
    }
