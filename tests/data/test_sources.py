import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pipeline.core.errors import UserError
from pipeline.data.settings import DataSettings, Source
from pipeline.data.sources import Remote, checked_path, download, source_digest
from pipeline.data.splits import load_parts
from tests.support import drop_json, write

BODY = b"questions " * 5_000


@pytest.fixture
def server():
    """Answers with the behaviours in `script`, one for each request."""
    script = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            behaviour = script.pop(0)
            body = b"<html>Sign in</html>" if behaviour == "wrong" else BODY
            self.send_response(503 if behaviour == "busy" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if behaviour == "cut" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        urls = tuple(f"http://127.0.0.1:{http.server_port}/{mirror}" for mirror in "ab")
        yield Remote("drop.zip", urls, hashlib.sha256(BODY).hexdigest()), script
        http.shutdown()


def test_a_download_is_retried_and_then_kept(server, tmp_path):
    remote, script = server
    script += ["busy", "cut", "wrong", "good"]
    assert download(remote, tmp_path, pauses=(0, 0)).read_bytes() == BODY
    assert not script
    assert download(remote, tmp_path, pauses=(0,)).read_bytes() == BODY


@pytest.mark.parametrize("fault", ["busy", "cut", "wrong"])
def test_a_broken_transfer_leaves_nothing(server, tmp_path, fault):
    remote, script = server
    script += [fault] * 2
    with pytest.raises(UserError, match=r"could not download drop\.zip"):
        download(remote, tmp_path, pauses=(0,))
    assert not list(tmp_path.iterdir())


def test_a_damaged_copy_is_fetched_again(server, tmp_path):
    remote, script = server
    script.append("good")
    (tmp_path / "drop.zip").write_bytes(BODY[:9])
    assert download(remote, tmp_path, pauses=(0,)).read_bytes() == BODY


def test_a_local_source_that_changed_is_noticed(tmp_path):
    path = write(tmp_path / "dev.JSON", drop_json(3))
    pinned = Source(source=".", sha256=source_digest(tmp_path))
    assert checked_path(pinned, tmp_path) == tmp_path
    write(path, drop_json(4))
    with pytest.raises(UserError, match="sha256"):
        checked_path(pinned, tmp_path)


def test_the_official_split_needs_both_files(tmp_path):
    write(tmp_path / "my_train.json", drop_json(6))
    dev = write(tmp_path / "my_dev.json", drop_json(3))
    parts = load_parts(DataSettings(split="official"), tmp_path)
    assert len(parts["train"].questions) == 2 * len(parts["dev"].questions)
    with pytest.raises(UserError, match="needs a folder or zip"):
        load_parts(DataSettings(split="official"), dev)


def test_passages_are_set_aside_from_the_training_part_alone():
    generator = {"seed": 0, "passages": 90}
    whole, tuning = (
        load_parts(DataSettings(split="by_passage", generator=generator, aside=aside), None)
        for aside in (False, True)
    )
    assert sorted(tuning["train"].questions + tuning["dev"].questions) == whole["train"].questions
    passages = [{question.passage for question in part.questions} for part in tuning.values()]
    assert not set.intersection(*passages) and len(passages[0]) > 2 * len(passages[1])
