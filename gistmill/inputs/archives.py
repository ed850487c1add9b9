"""The members of zip and tar archives. Nothing is unpacked to disk."""

import io
import posixpath
import stat
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self, cast

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.inputs import formats
from gistmill.inputs.streams import BLOCK_BYTES, Raw, Stream, damaged, reporting_damage
from gistmill.readers.decoding import detect_encoding
from gistmill.readers.zip_members import has_bounded_reads, is_encrypted

_SIZES_FOLLOW, _UTF8_NAME = 0x8, 0x800
_LOCAL_HEADER = struct.Struct("<4s2xHH4xLLLHH")
_SIP_BYTES = 256
_LOCAL_MARK = b"PK\x03\x04"
_PACKAGES: dict[bytes, formats.Format] = {
    b"application/epub+zip": "epub",
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": formats.SPREADSHEET,
    b"application/vnd.oasis.opendocument.presentation": formats.SLIDES,
}
_TELLING_PARTS: dict[str, formats.Format] = {
    "word/document.xml": "docx",
    "word/document2.xml": "docx",
    "META-INF/container.xml": "epub",
    "ppt/presentation.xml": formats.SLIDES,
    "xl/workbook.xml": formats.SPREADSHEET,
    "Index/Document.iwa": formats.IWORK,
}


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    """A relative POSIX name. It labels the member and is never used as a path."""
    size: int | None
    open: Callable[[], Raw] | None
    """None for a link or a device. Valid until the next member is asked for."""


class HollowArchiveError(DocumentError):
    """Refuses the whole archive, which would otherwise give a result for each empty member."""


class _EmptyRun:
    """Members without content compress to nothing, and each takes time."""

    def __init__(self) -> None:
        self._length = 0

    def count(self, size: int) -> None:
        self._length = 0 if size else self._length + 1
        if self._length > limits.MAX_EMPTY_MEMBERS:
            raise HollowArchiveError(
                "too_large",
                f"it has a run of over {limits.MAX_EMPTY_MEMBERS:,} empty members; "
                "if you trust it, unpack it yourself",
            )


class Zip:
    def __init__(self, file: Stream) -> None:
        self._file = file
        self._archive: zipfile.ZipFile | None = None
        with suppress(DocumentError, NotImplementedError), reporting_damage():
            archive = zipfile.ZipFile(file)
            # In a zip that is cut short, the directory found may be that of a zip stored inside it.
            if min((info.header_offset for info in archive.filelist), default=0) == 0:
                self._archive = archive

    def package_format(self) -> formats.Format | None:
        """The format of a document that is a zip inside, or None for a plain archive."""
        start = self._file.head[:200]
        if start[30:38] == b"mimetype":
            for media_type, kind in _PACKAGES.items():
                if media_type in start:
                    return kind
        if not self._archive:
            return "docx" if start[30:].startswith(b"[Content_Types].xml") else None
        names = self._archive.NameToInfo
        if "content.xml" in names and "META-INF/manifest.xml" in names:
            return "odt"
        return next((kind for part, kind in _TELLING_PARTS.items() if part in names), None)

    def members(self) -> Iterator[Member]:
        if not self._archive:
            yield from self._salvaged_members()
            raise damaged()
        infos = self._archive.infolist()
        # Names without the UTF-8 flag are in the code page of the computer that packed them.
        unmarked = (info.filename for info in infos if not info.flag_bits & _UTF8_NAME)
        encoding = detect_encoding("\n".join(unmarked).encode("cp437", "replace")) or "cp437"
        empty = _EmptyRun()
        for info in infos:
            empty.count(info.file_size)
            name = info.filename
            if not info.flag_bits & _UTF8_NAME:
                name = name.encode("cp437", "replace").decode(encoding, "replace")
            if not name.endswith(("/", "\\")):
                is_link = stat.S_ISLNK(info.external_attr >> 16)
                opener = None if is_link else partial(_open_member, self._archive, info)
                yield Member(_relative(name.replace("\\", "/")), info.file_size, opener)

    def _salvaged_members(self) -> Iterator[Member]:
        """Without the directory at its end, a zip still has a header in front of each member."""
        offset = 0
        while (offset := self._find_header(offset)) >= 0:
            self._file.seek(offset)
            header = self._file.read(_LOCAL_HEADER.size)
            if len(header) < _LOCAL_HEADER.size:
                return
            _, flags, method, crc, packed, size, name_bytes, extra = _LOCAL_HEADER.unpack(header)
            name = self._file.read(name_bytes).decode(errors="replace")
            offset = start = offset + len(header) + name_bytes + extra
            info = zipfile.ZipInfo(name)
            info.flag_bits, info.compress_type = flags, method
            if flags & _SIZES_FOLLOW or packed == 0xFFFFFFFF:
                if method != zipfile.ZIP_DEFLATED:
                    continue
                # Deflated data marks its own end.
                info.compress_size = info.file_size = 1 << 62
            else:
                info.CRC, info.compress_size, info.file_size = crc, packed, size
                offset += packed
            if not name.endswith("/"):
                yield Member(_relative(name), None, partial(self._open_at, start, info))

    def _open_at(self, start: int, info: zipfile.ZipInfo) -> io.BufferedIOBase:
        self._file.seek(start)
        return _opened(info, lambda: zipfile.ZipExtFile(self._file, "r", info))

    def _find_header(self, offset: int) -> int:
        while True:
            self._file.seek(offset)
            block = self._file.read(BLOCK_BYTES)
            if (found := block.find(_LOCAL_MARK)) >= 0:
                return offset + found
            if len(block) < BLOCK_BYTES:
                return -1
            offset += len(block) - len(_LOCAL_MARK)


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> io.BufferedIOBase:
    return _opened(info, lambda: archive.open(info))


def _opened(info: zipfile.ZipInfo, opener: Callable[[], object]) -> io.BufferedIOBase:
    if is_encrypted(info):
        raise DocumentError(
            "password_protected", "it needs a password; unpack the archive and give the folder"
        )
    try:
        with reporting_damage():
            member = cast("zipfile.ZipExtFile", opener())
    except NotImplementedError:
        raise DocumentError(
            "unsupported_format",
            "it is packed by an unusual method; unpack the archive and give the folder",
        ) from None
    return member if has_bounded_reads(info) else _Sips(member)


class _Sips(io.BufferedIOBase):
    """Reads so little at a time that what it inflates to cannot fill the memory."""

    def __init__(self, member: zipfile.ZipExtFile) -> None:
        self._member = member
        member.MIN_READ_SIZE = _SIP_BYTES

    def read1(self, size: int = -1, /) -> bytes:
        return self._member.read1(min(size, _SIP_BYTES))


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile, /) -> Self:
        """tarfile takes a broken or missing header for the archive's end, and says nothing."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise damaged() from error


def tar_members(stream: Stream) -> Iterator[Member]:
    with reporting_damage():
        stream.seek(0)
        archive = tarfile.TarFile(fileobj=stream, tarinfo=_TarHeader, encoding="utf-8")
        empty = _EmptyRun()
        while info := archive.next():
            empty.count(info.size)
            # It would otherwise remember every member.
            archive.members.clear()  # type: ignore[attr-defined]
            if info.size < 0 or archive.offset <= info.offset:
                raise damaged()
            if not info.isdir():
                opener = partial(archive.fileobject, archive, info) if info.isreg() else None
                yield Member(_relative(info.name), info.size, opener)
        # A compression's checksum comes after the tar's end.
        for _ in stream.blocks():
            pass


def _relative(name: str) -> str:
    return posixpath.normpath("/" + name).lstrip("/")
