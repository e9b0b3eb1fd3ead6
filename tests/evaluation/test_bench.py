import importlib
import sys
from types import SimpleNamespace

from pipeline.evaluation import bench


def test_peak_memory_is_known_on_windows_which_has_no_resource_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    importlib.reload(bench)
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(peak_wset=700 * 2**20))
    monkeypatch.setattr(bench, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(bench.psutil, "Process", lambda: process)
    assert bench._peak_memory_mb() == 700
