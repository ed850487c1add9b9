"""Sizes past which input is refused. All lie well above what real archives hold."""

from gistmill.errors import DocumentError

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 512 * MEGABYTE
MAX_UNPACKED_BYTES = 1024 * MEGABYTE  # the parts that are read from one DOCX, ODT or EPUB
FREELY_UNPACKED_BYTES = 256 * MEGABYTE  # what any archive may unpack to, beyond the ratio
MAX_UNPACKING_RATIO = 200  # prose packs about 3 to 1
MEMBER_COST_BYTES = 2048  # what an archive's member counts for, even if it is empty
MAX_EMPTY_MEMBERS = 50_000  # in a row, counting folders and links
MAX_EMPTY_ROWS = 1_100_000  # in a row; a spreadsheet may pad a table to 1,048,576
MAX_NESTING = 6  # layers of archive and compression; a .tar.gz is two
MAX_DOWNLOAD_BYTES = 512 * MEGABYTE
MAX_DOWNLOAD_SECONDS = 120
MAX_PAGES = 50_000
MAX_TAGS = 20_000_000  # a tree takes over 100 bytes for each, however well the file compresses
MAX_DEPTH = 2000  # of elements, groups or tables inside one another; libxml2 stops at 2,048
MAX_INCLUDES = 10_000  # of one LaTeX document
MAX_INCLUDE_DEPTH = 16
MAX_WORDS = 4_000_000
MAX_SUMMARY_WORDS = 50_000  # of one that is verified
MAX_CHARACTERS = 10 * MAX_WORDS
MAX_RECORD_CHARACTERS = 6 * MAX_CHARACTERS  # JSON may spell each letter as an escape


def too_large(what: str, limit: str) -> DocumentError:
    return DocumentError("too_large", f"{what} is over the limit of {limit}; split it into parts")
