"""Bytes to text."""

import codecs
import io
from collections.abc import Iterable, Iterator

import chardet

from gistmill.errors import DocumentError


def detect_encoding(data: bytes) -> str | None:
    """None stands for binary data."""
    return chardet.detect(data, max_bytes=len(data) or 1)["encoding"]


def decode(data: bytes) -> str:
    """Text in whatever encoding it was saved, with its line ends as line feeds."""
    return _decoder(_text_encoding(data)).decode(data, final=True).removeprefix("\ufeff")


def decode_blocks(blocks: Iterable[bytes]) -> Iterator[str]:
    """`decode` for a stream. Its first block that is not plain ASCII shows the encoding."""
    encoding = "ascii"
    decoder = _decoder(encoding)
    for block in blocks:
        if encoding == "ascii" and (encoding := _text_encoding(block)) != "ascii":
            yield decoder.decode(b"", final=True)
            decoder = _decoder(encoding)
        yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def _text_encoding(data: bytes) -> str:
    if (encoding := detect_encoding(data)) is None:
        raise DocumentError("binary", "it holds binary data, not text")
    return encoding


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    characters = codecs.getincrementaldecoder(encoding)(errors="replace")
    return io.IncrementalNewlineDecoder(characters, translate=True)
