"""Sizes past which input is refused. All lie well above what real archives hold."""

from gistmill.errors import DocumentError

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 512 * MEGABYTE
MAX_UNPACKED_BYTES = 1024 * MEGABYTE  # the parts that are read from one DOCX, ODT or EPUB
MAX_WORDS = 4_000_000
MAX_CHARACTERS = 10 * MAX_WORDS


def too_large(what: str, limit: str) -> DocumentError:
    return DocumentError("too_large", f"{what} is over the limit of {limit}; split it into parts")
