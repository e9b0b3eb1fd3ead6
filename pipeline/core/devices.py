"""Finds the device to work on, and says why a GPU that is there cannot be used."""

import os
import re
import shutil
import subprocess

import torch

from pipeline.core.errors import warn

_INSTALL_PAGE = "https://pytorch.org/get-started/locally/"


def pick_device() -> torch.device:
    """The GPU if torch can use it. One that it cannot use gets a warning with the remedy."""
    if problem := gpu_problem():
        warn(f"{problem} Working on the CPU; set CUDA_VISIBLE_DEVICES=-1 to do so unwarned.")
        return torch.device("cpu")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gpu_problem() -> str | None:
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
