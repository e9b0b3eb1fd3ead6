import pytest
import torch

from pipeline.core.errors import UserError
from pipeline.model.settings import NetworkSettings
from pipeline.training import hardware
from tests.support import generated, learning

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("native", "hidden", "picked"), [(True, 64, "fp32"), (True, 128, "bf16"), (False, 128, "fp32")]
)
def test_a_cpu_takes_bf16_only_natively_and_for_a_wide_network(monkeypatch, native, hidden, picked):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    learner, _ = learning(generated(2), network={"hidden": hidden}, training={"precision": "auto"})
    assert learner.precision == picked
    for forced in ("fp32", "bf16"):
        assert hardware.pick_precision(forced, CPU, learner.network.settings) == forced


def test_a_pretrained_encoder_counts_as_wide(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": True})
    network = NetworkSettings(body="finetuned", pretrained="any", hidden=16)
    assert hardware.pick_precision("auto", CPU, network) == "bf16"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Makes up what NVIDIA's tool and torch say of a machine."""

    def make(tool=None, cuda="13.0", capability=None, built="sm_75 sm_80 sm_90a compute_120"):
        if tool:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{tool}\n")
            (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
        monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)

    return make


def card(name, driver, capability):
    """NVIDIA's tool. That of an old driver does not know the capability."""
    answer = f"echo {capability}" if capability else "exit 2"
    return f'case "$1" in *compute_cap*) {answer};; *) echo "{name}, {driver}";; esac'


T4 = card("Tesla T4", "535.104.05", "7.5")
BLACKWELL = card("RTX 5090", "570.86", "12.0")
FOR_12_6 = {"cuda": "12.6", "built": "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"}
ONLY_NEW = r"for CUDA 13\.0 \(driver 580 or later\), or 12\.8 or 12\.9 \(driver 570 or later\)\. "
ONLY_OLD = r"for CUDA 12\.6 \(driver 525 or later\)\. "


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"tool": T4}, r"Tesla T4, driver 535\.104\.05.*driver 580.*12\.6 \(driver 525"),
        ({"tool": BLACKWELL}, f"RTX 5090, driver 570.*{ONLY_NEW}"),
        ({"tool": BLACKWELL, "cuda": None}, f"built without CUDA.*{ONLY_NEW}"),
        ({"tool": card("Tesla V100", "580.65", "7.0")}, ONLY_OLD),
        ({"tool": card("Tesla T4", "470.57", None)}, "Update the driver to 580"),
        ({"capability": (12, 0), **FOR_12_6}, f"no kernels for .*sm_120.*sm_90.*{ONLY_NEW}"),
        ({"capability": (10, 0)}, f"no kernels for .*{ONLY_NEW}"),
        ({"capability": (7, 0)}, f"no kernels for .*{ONLY_OLD}"),
        ({"capability": (3, 7), **FOR_12_6}, "No build of torch that we know"),
    ],
)
@pytest.mark.slow
def test_an_unusable_gpu_is_named_with_the_remedy(machine, capsys, given, message):
    machine(**given)
    with pytest.raises(UserError, match=message) as refusal:
        hardware.require_gpu()
    assert hardware.prepare_device() == CPU
    assert str(refusal.value) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("given", "device"),
    [
        ({}, "cpu"),
        ({"tool": "echo 'No devices were found'; exit 6"}, "cpu"),
        ({"capability": (7, 5)}, "cuda"),
        ({"capability": (8, 9)}, "cuda"),
        ({"capability": (9, 0)}, "cuda"),
        ({"capability": (12, 1)}, "cuda"),
        ({"capability": (13, 0)}, "cuda"),  # whose driver compiles the kernels of compute_120
        ({"capability": (9, 4), "cuda": None, "built": "gfx90a gfx942"}, "cuda"),  # AMD's
    ],
)
@pytest.mark.slow
def test_no_gpu_or_a_usable_one_gets_no_warning(machine, capsys, given, device):
    machine(**given)
    assert hardware.pick_device().type == device
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("hidden", ["", "-1"])
def test_a_gpu_hidden_on_purpose_gets_no_warning(machine, monkeypatch, capsys, hidden):
    machine(tool=T4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
    assert hardware.pick_device() == CPU
    assert capsys.readouterr().err == ""
    with pytest.raises(UserError, match="no NVIDIA GPU is visible"):
        hardware.require_gpu()
