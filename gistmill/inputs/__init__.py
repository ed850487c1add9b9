"""One file or stream as the documents that it holds. Bad input is an entry, never an exception."""

from gistmill.inputs.columns import Columns
from gistmill.inputs.entry import Entry, Skipped
from gistmill.inputs.unpacking import file_entries

__all__ = ["Columns", "Entry", "Skipped", "file_entries"]
