"""The chunk stage: what one job needs of a CPU, with no database in sight.

The model stage is `gistmill.writing.Writer`, fed by `workers.loops.ModelLoop`.
"""

import hashlib
import os
import time
from functools import lru_cache
from pathlib import Path

from db.payloads import Original, Output
from gistmill.errors import DocumentError, SetupError
from gistmill.limits import MEGABYTE
from gistmill.options import Recipe
from gistmill.planning import Planner
from gistmill.readers import Content

_BASE_SECONDS = 120
_SECONDS_PER_MEGABYTE = 120  # a scan that needs OCR is the slowest honest input


def chunk_stage(original: Original, recipe: Recipe) -> Output:
    planner = _planner(recipe)
    started = time.perf_counter()
    document = Content(original.format, _bytes(original)).read(recipe.options.language)
    return Output.of_plan(planner.plan(document, started), document)


def time_allowed(content: Path | bytes) -> float:
    """Seconds after which reading counts as hung."""
    if stated := os.environ.get("GISTMILL_READ_SECONDS"):
        if not stated.isdecimal() or not int(stated):
            raise SetupError("GISTMILL_READ_SECONDS must be a whole number above zero")
        return int(stated)
    try:
        size = content.stat().st_size if isinstance(content, Path) else len(content)
    except OSError:  # the stage will say what is wrong
        size = 0
    return _BASE_SECONDS + _SECONDS_PER_MEGABYTE * size / MEGABYTE


@lru_cache(maxsize=8)
def _planner(recipe: Recipe) -> Planner:
    return Planner(recipe.options)


def _bytes(original: Original) -> bytes:
    if isinstance(original.content, bytes):
        return original.content
    try:
        data = original.content.read_bytes()
    except OSError as error:
        raise DocumentError("unreadable", f"it can no longer be read: {error.strerror}") from None
    if hashlib.sha256(data).digest() != original.sha256:
        raise DocumentError("changed", "it changed while it was waiting; run the command again")
    return data
