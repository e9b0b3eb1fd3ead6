"""Loading an encoder where the Hub cannot be reached, as on many nodes of a cluster."""

import select
import socket
import threading

import pytest
from huggingface_hub import constants

from pipeline.core.errors import UserError
from pipeline.embeddings import weights
from pipeline.embeddings.pretrained import load_pretrained
from pipeline.embeddings.weights import Weights, weights_of, with_hash
from tests.encoders import save_encoder

COMMIT = "a" * 40
pytestmark = pytest.mark.slow


@pytest.fixture(params=["silent", "closed"])
def hub(request, in_tmp, monkeypatch):
    """A socket in the Hub's place, which accepts and never answers, or refuses."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if request.param == "silent":
            server.listen()
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(in_tmp / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(weights, "_SECONDS_FOR_THE_HUB", 0.2, raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def cached(in_tmp):
    """The folder of `some/encoder` in the cache."""
    repository = in_tmp / "hub/models--some--encoder"
    save_encoder(repository / "snapshots" / COMMIT, "bert")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    return repository / "snapshots" / COMMIT


def soon(call, *arguments):
    """What the call returns or raises. In a thread, so that a hang fails the test."""
    outcome = []

    def attempt():
        try:
            outcome.append(call(*arguments))
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(15)
    assert outcome, "it waits for the Hub"
    return outcome[0]


@pytest.mark.parametrize("checkpoint", [f"some/encoder@{COMMIT}", "some/encoder"])
def test_a_cached_encoder_needs_no_network(hub, cached, checkpoint):
    tokenizer, model = soon(load_pretrained, checkpoint)
    assert tokenizer.encode("Otters").ids and model.name_or_path == str(cached)
    assert model.config.name_or_path == "some/encoder"  # a saved model has this, so it is no path
    assert soon(weights_of, checkpoint, True) == Weights(revision=COMMIT)
    assert soon(with_hash, checkpoint, Weights(revision=COMMIT)).sha256
    if hub.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
        assert not select.select([hub], [], [], 0)[0], "something connected"


@pytest.mark.parametrize("missing", ["config.json", "model.safetensors", "vocab.txt"])
def test_an_encoder_that_is_not_wholly_cached_fails_soon(hub, cached, missing):
    (cached / missing).unlink()
    error = soon(load_pretrained, f"some/encoder@{COMMIT}")
    assert isinstance(error, UserError) and "\n" not in str(error)
    assert "the Hub cannot be reached" in str(error)
    assert f"hf download some/encoder --revision {COMMIT}" in str(error)


def test_an_unknown_branch_stays_unknown(hub):
    assert soon(weights_of, "some/other", True) == Weights()
