"""Picks the device and precision, and says what they were."""

import ctypes
import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import nn

from pipeline.core.errors import UserError, warn

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_NARROWEST_FOR_CPU_BF16 = 256  # measured in docs/performance.md
_INSTALL_PAGE = "https://pytorch.org/get-started/locally/"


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


def pick_device() -> torch.device:
    """The GPU if torch can use it. One that it cannot use gets a warning with the remedy."""
    if problem := _gpu_problem():
        warn(f"{problem} Working on the CPU; set CUDA_VISIBLE_DEVICES=-1 to do so unwarned.")
        return torch.device("cpu")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def require_gpu() -> torch.device:
    """As `prepare_device`, for work that makes no sense on the CPU."""
    if problem := _gpu_problem():
        raise UserError(problem)
    if not torch.cuda.is_available():
        raise UserError("no NVIDIA GPU is visible. `cnaqanet bench` measures the CPU.")
    return prepare_device()


def _gpu_problem() -> str | None:
    """Why torch cannot use this machine's GPU, and the remedy. None if it can, or there is none."""
    if torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability()
        built_for = re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
        if 10 * major + minor >= min(map(int, built_for), default=0):
            return None
        return (
            f"the GPU ({torch.cuda.get_device_name()}) is too old for this torch, which is built "
            f"for CUDA {torch.version.cuda}. Install torch for CUDA 12.6 from {_INSTALL_PAGE}."
        )
    hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    gpu = None if hidden_on_purpose else _ask_driver()
    if gpu is None:
        return None
    if torch.version.cuda is None:
        return (
            f"there is a GPU ({gpu}), but this torch is built without CUDA. "
            f"Install torch for CUDA from {_INSTALL_PAGE}."
        )
    return (
        f"there is a GPU ({gpu}), but this torch, built for CUDA {torch.version.cuda}, cannot use "
        "it. CUDA 13 needs driver 580 or later, and a Turing (T4, RTX 20) or later card. Update "
        f"the driver, or install torch for CUDA 12.6 from {_INSTALL_PAGE}."
    )


def _ask_driver() -> str | None:
    """The first GPU's name and driver, as NVIDIA's own tool gives them."""
    tool = shutil.which("nvidia-smi")
    if tool is None:
        return None
    query = [tool, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    if reply.returncode or not reply.stdout.strip():  # a cluster's CPU nodes often have the tool
        return None
    name, _, driver = reply.stdout.strip().splitlines()[0].rpartition(", ")
    return f"{name}, driver {driver}"


def pick_precision(wanted: str, device: torch.device, network: nn.Module) -> str:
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
        pays = native and _width(network) >= _NARROWEST_FOR_CPU_BF16
    return "bf16" if pays else "fp32"


def _width(network: nn.Module) -> int:
    """The narrow side of the linear layer that a typical weight lies in."""
    matrices = [layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)]
    sides, sizes = [min(m.shape) for m in matrices], [m.numel() for m in matrices]
    return int(np.quantile(sides, 0.5, weights=sizes, method="inverted_cdf"))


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
