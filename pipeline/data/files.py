"""From a user's file to JSON values, with messages that name the file and the cause."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from pipeline.core.errors import UserError
from pipeline.data import limits

SUFFIXES = (".json", ".jsonl", ".parquet")
_NAMES_OF_PART = {"train": ("train",), "dev": ("dev", "validation"), "test": ("test",)}
_GZIP_START = b"\x1f\x8b"
_STRING_OR_BRACE = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|[{}]')


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Puts the file's name before any message raised inside."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def is_collection(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def suffix_of(path: PurePath) -> str:
    """In lower case, and looking past a `.gz`."""
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def read_part(path: Path, part: str) -> bytes:
    """The unpacked bytes of a file, or of the file for `part` in a folder or zip."""
    content = _read_stored(path, part)
    if not content.startswith(_GZIP_START):
        return content
    try:
        # A gzip file does not reliably state its size, so read no further than the limit.
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.FILE_BYTES + 1)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"not a whole, readable gzip file ({error})") from None
    _check_size(len(content))
    return content


def _read_stored(path: Path, part: str) -> bytes:
    if not is_collection(path):
        _check_size(path.stat().st_size)
        return path.read_bytes()
    if path.is_dir():
        return _read_stored(file_in_folder(path, part), part)
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo(_pick(archive.namelist(), part))
            _check_size(member.file_size)
            return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"not a whole, readable zip file ({error})") from None


def file_in_folder(folder: Path, part: str) -> Path:
    return folder / _pick([p.relative_to(folder).as_posix() for p in folder.rglob("*")], part)


def _check_size(size: int) -> None:
    limits.refuse_past(limits.FILE_BYTES, size, "the file", "bytes")


def _pick(names: list[str], part: str) -> str:
    """The one data file whose name says that it holds `part`."""
    words = _NAMES_OF_PART[part]
    found = [
        str(path)
        for path in map(PurePosixPath, sorted(names))
        if suffix_of(path) in SUFFIXES
        and any(word in path.stem.lower() for word in words)
        and not any(step.startswith((".", "__MACOSX")) for step in path.parts)
    ]
    # A packed copy beside its unpacked file is the same file.
    found = [name for name in found if not (name.endswith(".gz") and name[:-3] in found)]
    if not found:
        raise UserError(f"holds no {', '.join(SUFFIXES)} file with {words[0]!r} in its name")
    if len(found) > 1:
        raise UserError(f"holds several {part} files, so which is meant? {', '.join(found[:4])}")
    return found[0]


def decode(content: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        cause = "the file is cut short" if error.end == len(content) else "not UTF-8 or UTF-16 text"
        raise UserError(f"{cause} (byte {error.start:,})") from None


class _RepeatedKey(Exception):
    """Raised from inside the decoder, which does not say where it is."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _RepeatedKey
    return mapping


def _describe_repeat(text: str, start: int) -> str:
    """Finds the first key from `start` on that its object already has."""
    open_objects: list[set[str]] = []
    for token in _STRING_OR_BRACE.finditer(text, start):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token["colon"]:
            key = json.loads(token["string"])
            if key in open_objects[-1]:
                break
            open_objects[-1].add(key)
    line = text.count("\n", 0, token.start()) + 1
    column = token.start() - text.rfind("\n", 0, token.start())
    return (
        f"the key {key!r} occurs twice in one object, which would lose data "
        f"(the second is at line {line:,}, column {column:,})"
    )


def parse_json(
    text: str, make_object: Callable[[list[tuple[str, Any]]], Any] = _without_repeats
) -> list[Any]:
    """Each top-level value: one for JSON, many for JSON Lines. Numbers stay as they were typed."""
    end = len(text.rstrip())
    position = _skip_space(text, 0)
    if position >= end:
        raise UserError("the file is empty")
    if text[position] == "<":
        raise UserError("this is an HTML page, not data; its download probably failed")
    constants = {"Infinity": "inf", "-Infinity": "-inf"}.get  # NaN is how pandas writes a null
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=constants, object_pairs_hook=make_object
    )
    values = []
    try:
        while position < end:
            value, position = decoder.raw_decode(text, position)
            position = _skip_space(text, position)
            values.append(value)
            limits.refuse_past(limits.QUESTIONS, len(values), "the file", "rows")
    except _RepeatedKey:
        raise UserError(_describe_repeat(text, position)) from None
    except RecursionError:
        raise UserError("its JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        cut_short = "}" not in text[error.pos :] or error.msg.startswith("Unterminated")
        cause = "the file is cut short" if cut_short else "not valid JSON"
        raise UserError(f"{cause} ({error})") from None
    return values


def _skip_space(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


def parse_parquet(content: bytes) -> Iterator[dict[str, Any]]:
    """Each row of a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_size(sum(group.total_byte_size for group in groups))
        limits.refuse_past(limits.QUESTIONS, file.metadata.num_rows, "the file", "rows")
        # Small batches, since one stored passage unpacks into every row that repeats it.
        for batch in file.iter_batches(batch_size=16, use_threads=False):
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"the Parquet file is cut short or damaged ({error})") from None
