"""Splits a user's file into JSON records, for articles, entities and gold alike."""

import codecs
import json
import lzma
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tarfile import TarError
from typing import IO, NamedTuple
from zipfile import BadZipFile

from xopen import xopen

from nel_core.errors import NelError

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

_OPENS_A_DOCUMENT = re.compile(rb'\[\s*(\{.*|\])?|\{|\{\s*".*[,\[{]')
_NEXT_VALUE = re.compile(r"[^\s,]")


class Record(NamedTuple):
    source: str
    line: int
    data: bytes

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}".encode(errors="backslashreplace").decode()  # a file's name may be any bytes


def read_records(path: Path | None) -> Iterator[Record]:
    """JSON lines, a JSON array or indented objects, plain or compressed. No path means standard input."""
    source = str(path or "stdin")
    with reading(source), opened(path) as file:
        yield from split_json(file, source)


@contextmanager
def reading(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error, ZstdError, BadZipFile, TarError) as error:
        raise NelError(f"cannot read {source}: {getattr(error, 'strerror', None) or error}") from error


def opened(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    """Decompressed, if it is compressed."""
    return nullcontext(sys.stdin.buffer) if path is None else xopen(path, "rb", threads=0)


def split_json(lines: Iterable[bytes], source: str) -> Iterator[Record]:
    first, lines = True, (part for line in lines for part in line.splitlines(keepends=True))  # a lone CR ends one too
    for number, line in enumerate(lines, 1):
        data = line.removeprefix(codecs.BOM_UTF8).strip()
        if not data:
            continue
        if first and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise NelError(f"{source} is in UTF-16; save it as UTF-8")
        if first and _OPENS_A_DOCUMENT.fullmatch(data):
            yield from _document(b"".join([data, b"\n", *lines]), source, number)
            return
        first = False
        yield Record(source, number, data)


def _document(data: bytes, source: str, line: int) -> Iterator[Record]:
    """Values that span lines. A broken one is still a record, for its reader to refuse."""
    text = data.decode(errors="surrogateescape").rstrip()  # bad bytes are for the record's reader to refuse
    if text.startswith("["):
        text = text[1:].removesuffix("]")
    start = end = 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            _, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError):
            end = _next_object(text, start)
        yield Record(source, line, text[start:end].encode(errors="surrogateescape"))


def _next_object(text: str, start: int) -> int:
    """Where the next object opens at the same indentation as the broken one at `start`."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    found = text.find("\n" + indent + "{", start)
    return found if found >= 0 else len(text)
