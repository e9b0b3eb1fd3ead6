"""Fetches a large file over a poor connection, and checks it."""

import sys
import time
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import requests
from tqdm import tqdm

from pipeline.core.errors import UserError, warn
from pipeline.core.storage import file_digest

_CHUNK_BYTES = 2**16
_TIMEOUT_SECONDS = 60
_SECONDS_BETWEEN_LINES = 10  # in a log, each redrawing of the bar is a line


class Remote(NamedTuple):
    name: str
    sha256_at: dict[str, str]  # by address, since a mirror may have packed the same data anew


class _TransferFailed(Exception):
    """Worth another try. What has arrived stays on disk."""


def download(remote: Remote, folder: Path, pauses: tuple[float, ...] = (0, 2, 8)) -> Path:
    """Tries every address after each pause. The file gets its name only once its hash is right."""
    path = folder / remote.name
    if path.exists() and file_digest(path) in remote.sha256_at.values():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    addresses = dict(remote.sha256_at)
    for pause in pauses:
        if addresses:
            time.sleep(pause)
        for url, sha256 in list(addresses.items()):
            # Named by the hash, so that only an address with the same bytes goes on from it.
            partial = folder / f"{remote.name}.{sha256[:12]}.partial"
            resumed = partial.exists()
            try:
                _fetch(url, partial)
            except _TransferFailed as failure:
                cause = str(failure)
            else:
                if file_digest(partial) == sha256:
                    partial.replace(path)
                    for other in folder.glob(f"{remote.name}.*.partial"):
                        other.unlink()
                    return path
                partial.unlink()
                cause = "the checksum is wrong"
                if not resumed:  # the address has another file, and would send it again
                    del addresses[url]
            warn(f"{url}: {cause}")
    raise UserError(
        f"could not download {remote.name}: {cause}. "
        "A local copy can stand in: see `source` in params.yaml, or `cnaqanet run --source`."
    )


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch(url: str, partial: Path) -> None:
    """Completes `partial`, and connects again for as long as each connection adds to it."""
    while True:
        before = _size(partial)
        try:
            return _fetch_rest(url, partial)
        except (requests.RequestException, ValueError) as error:
            if _size(partial) <= before:
                raise _TransferFailed(_cause(error, url)) from None


def _fetch_rest(url: str, partial: Path) -> None:
    done = _size(partial)
    headers = {"Accept-Encoding": "identity"}
    if done:
        headers["Range"] = f"bytes={done}-"
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
        if done and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send
        reply.raise_for_status()
        if reply.headers.get("Content-Type", "").startswith("text/html"):
            raise _TransferFailed("a web page came in its place, perhaps a network's sign-in page")
        if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0
        length = reply.headers.get("Content-Length")
        total = done + int(length) if length else None
        pause = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LINES
        with (
            partial.open("ab" if done else "wb") as file,
            tqdm(total=total, initial=done, unit="B", unit_scale=True, mininterval=pause) as bar,
        ):
            for chunk in reply.iter_content(_CHUNK_BYTES):
                bar.update(file.write(chunk))


def _cause(error: Exception, url: str) -> str:
    # `requests` raises ValueError for a proxy that it cannot parse. Its text may hold a password.
    uses_proxy = requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
    if uses_proxy and isinstance(error, requests.exceptions.ProxyError | ValueError):
        return "the proxy cannot be used; check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection broke; the same command goes on from what has arrived"
    return str(error)[:200]
