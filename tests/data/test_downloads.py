import hashlib
import itertools
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pipeline.core.errors import UserError
from pipeline.data.downloads import Remote, download

BODY, REPACKED = b"questions " * 30_000, b"QUESTIONS " * 30_000
CUT = 2**16


class Handler(BaseHTTPRequestHandler):
    """Answers with the behaviours in the server's `script`, one for each request."""

    def do_GET(self):
        behaviour = self.server.script.pop(0)
        start = int(self.headers.get("Range", "0").strip("bytes=-"))
        self.server.asked.append((self.path, start))
        body, status = REPACKED if behaviour == "repacked" else BODY, 200
        if start and behaviour != "from the start":
            body, status = body[start:], 206 if start < len(body) else 416
        self.send_response(503 if behaviour == "busy" else status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "text/html" if behaviour == "page" else "application/zip")
        self.end_headers()
        sent = {"cut": CUT, "busy": 0, "page": 0}.get(behaviour)
        self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.script, http.asked = [], []
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def remote(server, *script, bodies=(BODY, BODY)):
    server.script += script
    hashes = {
        f"http://127.0.0.1:{server.server_port}/{mirror}": hashlib.sha256(body).hexdigest()
        for mirror, body in zip("ab", bodies, strict=False)
    }
    return Remote("drop.zip", hashes)


def test_a_download_is_retried_and_then_kept(server, tmp_path):
    file = remote(server, "busy", "page", "good")
    assert download(file, tmp_path, pauses=(0, 0)).read_bytes() == BODY
    assert download(file, tmp_path, pauses=(0,)).read_bytes() == BODY
    assert len(server.asked) == 3


def test_each_address_has_its_own_hash(server, tmp_path):
    file = remote(server, "cut", "busy", "repacked", bodies=(BODY, REPACKED))
    for _ in range(2):
        assert download(file, tmp_path, pauses=(0,)).read_bytes() == REPACKED
    assert server.asked == [("/a", 0), ("/a", CUT), ("/b", 0)]
    assert [path.name for path in tmp_path.iterdir()] == ["drop.zip"]


def test_a_wrong_file_is_fetched_once_and_not_kept(server, tmp_path):
    with pytest.raises(UserError, match=r"could not download drop\.zip: the checksum is wrong"):
        download(remote(server, "repacked", "repacked"), tmp_path, pauses=(0, 0, 0))
    assert len(server.asked) == 2 and not list(tmp_path.iterdir())


def test_a_broken_download_goes_on_where_it_stopped_even_in_a_later_call(server, tmp_path):
    with pytest.raises(UserError, match="a web page came"):
        download(remote(server, "cut", "cut", "busy", "page"), tmp_path, pauses=(0,))
    assert not (tmp_path / "drop.zip").exists()
    assert download(remote(server, "good"), tmp_path, pauses=(0,)).read_bytes() == BODY
    assert [start for _, start in server.asked] == [0, CUT, 2 * CUT, 2 * CUT, 2 * CUT]


def test_a_server_that_cannot_resume(server, tmp_path):
    file = remote(server, "cut", "from the start")
    assert download(file, tmp_path, pauses=(0,)).read_bytes() == BODY


@pytest.mark.parametrize(
    ("kept", "requests"), [(BODY, 1), (b"junk", 2), (BODY * 2, 2)], ids=["whole", "junk", "long"]
)
def test_what_an_earlier_call_left_is_checked(server, tmp_path, kept, requests):
    (tmp_path / f"drop.zip.{hashlib.sha256(BODY).hexdigest()[:12]}.partial").write_bytes(kept)
    file = remote(server, "good", "good", bodies=[BODY])
    assert download(file, tmp_path, pauses=(0, 0)).read_bytes() == BODY
    assert len(server.asked) == requests


def test_a_damaged_copy_is_fetched_again(server, tmp_path):
    (tmp_path / "drop.zip").write_bytes(BODY[:9])
    assert download(remote(server, "good"), tmp_path, pauses=(0,)).read_bytes() == BODY


@pytest.mark.parametrize(
    "proxy", ["http://me:secret@127.0.0.1:{}", "htp://127.0.0.1:{}", "http://me:secret@127.0.0.1:x"]
)
def test_a_bad_proxy_is_named_without_its_password(server, tmp_path, monkeypatch, capsys, proxy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", proxy.format(deaf.getsockname()[1]))
        with pytest.raises(UserError, match="the proxy cannot be used") as raised:
            download(remote(server), tmp_path, pauses=(0,))
    assert "secret" not in str(raised.value) + capsys.readouterr().err


def test_a_log_gets_no_line_for_each_moment_of_a_download(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=0.2).__next__)
    download(remote(server, "good"), tmp_path, pauses=(0,))
    assert capsys.readouterr().err.count("%|") == 2  # its start and its end
