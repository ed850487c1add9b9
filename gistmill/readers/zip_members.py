"""What archives and the documents that are zips inside both need to know of a member."""

import zipfile
import zlib

ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, ValueError)
"""What zipfile raises on damaged data."""

_ENCRYPTED = 0x1


def is_encrypted(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & _ENCRYPTED)


def has_bounded_reads(member: zipfile.ZipInfo) -> bool:
    """zipfile inflates all the bzip2 or LZMA data that it reads, however little is asked for."""
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
