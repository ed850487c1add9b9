"""Reading bytes that may be cut short, endless, or unpack without end."""

import errno
import io
import lzma
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, cast

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.readers.zip_members import ZIP_DAMAGE

Raw = IO[bytes] | io.BufferedIOBase

BLOCK_BYTES = 1 << 16
_SPOOL_MEMORY_BYTES = 16 * limits.MEGABYTE
_DAMAGE = (*ZIP_DAMAGE, OSError, MemoryError, RecursionError, lzma.LZMAError, tarfile.TarError)


def damaged() -> DocumentError:
    return DocumentError("malformed", "it is cut short or damaged; copy or download it again")


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Turn the many ways in which unpacking goes wrong into one failure."""
    try:
        yield
    except _DAMAGE as error:
        # Decompressors raise OSError too, but only the system's have a number.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise damaged() from error


class Allowance:
    """How much one input may still unpack to, over all its layers and members."""

    def __init__(self) -> None:
        self._bytes = limits.FREELY_UNPACKED_BYTES

    def earn(self, packed: int) -> None:
        self._bytes += packed * limits.MAX_UNPACKING_RATIO

    def spend(self, unpacked: int) -> None:
        if unpacked > self._bytes:
            raise DocumentError(
                "too_large",
                f"it unpacks to more than {limits.MAX_UNPACKING_RATIO} times its size; "
                "if you trust it, unpack it yourself",
            )
        self._bytes -= unpacked


class Stream(io.BufferedIOBase):
    """Bytes whose start can be looked at, and which give up all that precedes a fault."""

    def __init__(
        self,
        raw: Raw,
        allowance: Allowance,
        account: Callable[[int], None] | None = None,
        *,
        seekable: bool = False,
        ending: DocumentError | None = None,
    ) -> None:
        self.allowance = allowance
        self._account = account
        self._raw = cast("io.BufferedIOBase", raw)
        self._seekable = seekable
        self._ending = ending
        self._position = self._furthest = 0
        self._fault: DocumentError | OSError | None = None
        self._unread = b""
        self._has_ended = False
        self.head = self.read(BLOCK_BYTES)
        self.is_short = self._has_ended and not self._fault
        """Whether the head is all there is."""
        self._unread, self._position = self.head, 0

    @classmethod
    def of(cls, raw: Raw, file_size: int | None = None) -> "Stream":
        """An input as it was given: a regular file of this size, or else a pipe."""
        allowance = Allowance()
        if file_size is None:
            return cls(raw, allowance, allowance.earn)
        allowance.earn(file_size)
        return cls(raw, allowance, seekable=True)

    def unpacked(self, raw: Raw, *, seekable: bool = False) -> "Stream":
        return Stream(raw, self.allowance, self.allowance.spend, seekable=seekable)

    @contextmanager
    def rewindable(self, *, cheaply: bool = False) -> Iterator["Stream"]:
        """This stream, or a copy if it cannot go back, or only by decompressing it again."""
        if self._seekable and not (cheaply and self._account):
            yield self
            return
        with spool() as copy:
            ending = None
            try:
                shutil.copyfileobj(self, copy)
            except DocumentError as error:
                ending = error
            copy.seek(0)
            yield Stream(copy, self.allowance, seekable=True, ending=ending)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def tell(self) -> int:
        return self._position

    def read(self, size: int | None = -1, /) -> bytes:
        """As many bytes as asked for. A fault cuts this read short and fails the next."""
        most = max(limits.MAX_FILE_BYTES, BLOCK_BYTES)
        wanted = most if size is None or size < 0 else min(size, most)
        pieces = [self._unread[:wanted]]
        self._unread = self._unread[wanted:]
        count = len(pieces[0])
        try:
            with reporting_damage():
                # A terminal would wait for more if it were read again after its end.
                while count < wanted and not (self._fault or self._has_ended):
                    if not (piece := self._raw.read1(min(wanted - count, BLOCK_BYTES))):
                        self._has_ended, self._fault = True, self._ending
                        break
                    self._reach(self._position + count + len(piece))
                    pieces.append(piece)
                    count += len(piece)
        except (DocumentError, OSError) as error:
            self._fault = error
        if self._fault and wanted and not count:
            raise self._fault
        self._position += count
        return b"".join(pieces)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        target = offset + self._position * (whence == io.SEEK_CUR)
        if whence != io.SEEK_SET or target != self._position:
            if whence != io.SEEK_END:
                self._reach(target)
            self._has_ended, self._fault, self._unread = False, None, b""
            self._position = self._raw.seek(target, whence if whence == io.SEEK_END else 0)
        return self._position

    def blocks(self) -> Iterator[bytes]:
        while block := self.read(BLOCK_BYTES):
            yield block

    def document(self, size: int | None) -> bytes:
        """All the bytes, if one document may have so many. `size` is what they claim to be."""
        whole = io.BytesIO()
        blocks = self.blocks()
        while max(size or 0, whole.tell()) <= limits.MAX_FILE_BYTES:
            if not whole.write(next(blocks, b"")):
                return whole.getvalue()
        raise limits.too_large("the file", f"{limits.MAX_FILE_BYTES // limits.MEGABYTE} MB")

    def _reach(self, position: int) -> None:
        """Bytes count once, however often they are read."""
        if self._account and position > self._furthest:
            self._account(position - self._furthest)
            self._furthest = position


def spool() -> IO[bytes]:
    """Scratch space that has no name on disk."""
    return tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)
