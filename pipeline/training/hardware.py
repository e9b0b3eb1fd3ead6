"""Picks the device and precision, and says what they were."""

import ctypes
import platform
from importlib.metadata import version
from typing import Any

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare_device() -> torch.device:
    """Call before any tensor work: threads take their floating-point mode when they start."""
    torch.set_flush_denormal(True)  # sharp attention underflows, and denormals are very slow
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its activations back to the kernel and faults them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    # cuDNN's attention plans anew for each shape, and batches come in hundreds of shapes.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.backends.cudnn.allow_tf32 = False  # fp32 is to mean the same on every device
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def pick_precision(wanted: str, device: torch.device) -> str:
    """Emulated bf16 is many times slower than fp32, so `auto` takes it only where it is native."""
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return "bf16" if native else "fp32"


def describe(device: torch.device, precision: str) -> dict[str, Any]:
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
