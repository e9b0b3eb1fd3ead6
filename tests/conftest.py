import os

# Before torch loads. The tests run two at a time, and exact reruns need equal threads.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["DVC_NO_ANALYTICS"] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for name in ("MLFLOW_TRACKING_URI", "DVC_ROOT"):
    os.environ.pop(name, None)

from pathlib import Path  # noqa: E402

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def drop_dev():
    path = os.environ.get("CNAQANET_DROP_DEV")
    if not path:
        pytest.skip("CNAQANET_DROP_DEV does not name DROP's dev file")
    return Path(path)


@pytest.fixture(scope="session")
def drop_folder():
    path = os.environ.get("CNAQANET_DROP")
    if not path:
        pytest.skip("CNAQANET_DROP does not name a folder with DROP's train and dev files")
    return Path(path)


@pytest.fixture(scope="session", params=["wordpiece", "modernbert", "roberta"])
def any_encoder(request, tmp_path_factory):
    """Tiny BERT, or a byte-level model's real tokenizer and architecture with random weights."""
    import transformers

    from tests.support import TINY_BERT

    if request.param == "wordpiece":
        return TINY_BERT
    name = {"modernbert": "answerdotai/ModernBERT-base", "roberta": "FacebookAI/roberta-base"}
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.AutoConfig.from_pretrained(name[request.param], **sizes)
    folder = tmp_path_factory.mktemp(request.param)
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name[request.param]).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    """The working directory and the workspace's home are an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    return tmp_path


SLOW_FOLDERS = {"api", "cli", "end_to_end", "tracking"}
SLOW_FIXTURES = {"any_encoder", "browser", "drop_dev", "drop_folder"}


@pytest.hookimpl(tryfirst=True)  # before `-m` picks by the marks
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in SLOW_FOLDERS or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # One process builds the shared workspace while the other has the quick tests to do.
    items.sort(key=lambda item: "end_to_end" not in item.nodeid)
