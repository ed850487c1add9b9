"""Short summaries of long documents, in which every sentence cites its source."""

from importlib import import_module
from typing import TYPE_CHECKING

from gistmill.errors import DocumentError, GistmillError, ModelError, SetupError

if TYPE_CHECKING:
    from gistmill.document import Document
    from gistmill.files import read, read_all
    from gistmill.results import Result
    from gistmill.summarizer import Summarizer, summarize
    from gistmill.verifying import Verification, Verifier, verify

__all__ = [
    "Document",
    "DocumentError",
    "GistmillError",
    "ModelError",
    "Result",
    "SetupError",
    "Summarizer",
    "Verification",
    "Verifier",
    "read",
    "read_all",
    "summarize",
    "verify",
]

# Imported on first use, so that commands that summarize nothing start quickly.
_HOMES = {
    "Document": "document",
    "Result": "results",
    "Summarizer": "summarizer",
    "summarize": "summarizer",
    "read": "files",
    "read_all": "files",
    "Verification": "verifying",
    "Verifier": "verifying",
    "verify": "verifying",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gistmill' has no attribute {name!r}")
    return getattr(import_module(f"gistmill.{_HOMES[name]}"), name)
