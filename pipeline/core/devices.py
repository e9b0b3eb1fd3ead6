"""Finds the device to work on, and says why a GPU that is there cannot be used."""

import os
import re
import shutil
import subprocess

import torch

from pipeline.core.errors import warn

_INSTALL_PAGE = "https://pytorch.org/get-started/locally/"
# torch's published builds: the CUDA release, its oldest driver, and the cards that it has kernels
# for. A card is known by its compute capability, which is 75 for a T4 and 120 for an RTX 5090.
_BUILDS = (
    ("13.0", 580, range(75, 130)),
    ("12.8 or 12.9", 570, range(75, 130)),
    ("12.6", 525, range(50, 100)),
)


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
        capability, architectures = 10 * major + minor, torch.cuda.get_arch_list()
        if _has_kernels(architectures, capability):
            return None
        return (
            f"this torch has no kernels for the GPU ({torch.cuda.get_device_name()}, "
            f"sm_{capability}), only for {' '.join(architectures)}. {_remedy(capability)}"
        )
    hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden_on_purpose or not (gpu := _ask_driver("name,driver_version")):
        return None
    name, _, driver = gpu.rpartition(", ")
    cuda = torch.version.cuda
    fault = f"is built for CUDA {cuda} and cannot use it" if cuda else "is built without CUDA"
    stated = _ask_driver("compute_cap").replace(".", "")  # apart, as old drivers refuse this one
    remedy = _remedy(int(stated)) if stated.isdecimal() else "Update the driver to 580 or later."
    return f"there is a GPU ({name}, driver {driver}), but this torch {fault}. {remedy}"


def _has_kernels(architectures: list[str], capability: int) -> bool:
    """CUDA's rule: `sm_80` runs from 8.0 up to 8.9, `compute_80` from 8.0 on, `sm_90a` on 9.0."""
    built = re.findall(r"(sm|compute)_(\d+)(a?)", " ".join(architectures))
    for kind, number, exact in built:
        first = int(number)
        last = first if exact else first // 10 * 10 + 9 if kind == "sm" else capability
        if first <= capability <= last:
            return True
    return not built  # AMD's cards have other names


def _remedy(capability: int) -> str:
    builds = [
        f"{cuda} (driver {driver} or later)"
        for cuda, driver, cards in _BUILDS
        if capability in cards
    ]
    if not builds:
        return f"No build of torch that we know has kernels for it; see {_INSTALL_PAGE}."
    return (
        f"This card needs torch for CUDA {', or '.join(builds)}. "
        f"Install that from {_INSTALL_PAGE}, or update the driver if it is older."
    )


def _ask_driver(fields: str) -> str:
    """What NVIDIA's own tool says of the first GPU. Empty if there is none."""
    tool = shutil.which("nvidia-smi")
    if tool is None:
        return ""
    query = [tool, f"--query-gpu={fields}", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    # A cluster's CPU nodes often have the tool, which then fails.
    return "" if reply.returncode else reply.stdout.strip().partition("\n")[0]
