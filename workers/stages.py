"""The chunk stage: what one job needs of a CPU, with no database in sight.

The model stage is `gistmill.writing.Writer`, fed by `workers.generating.ModelLoop`.
"""

import hashlib
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from db.payloads import STORED_DOCUMENT, Original, Output, unpack_document
from gistmill.errors import DocumentError
from gistmill.extractors import load_extractor
from gistmill.guidance import InputFormat
from gistmill.limits import MEGABYTE
from gistmill.news.stories import STORY, story_recipe
from gistmill.options import Options
from gistmill.planning import Planner
from gistmill.readers import Content

_BASE_SECONDS = 120
_SECONDS_PER_MEGABYTE = 120  # a scan that needs OCR is the slowest honest input
_FOCUS_SECONDS = 900  # for the most that is searched by meaning, on a slow core

_extractor = lru_cache(maxsize=8)(load_extractor)


def chunk_stage(
    original: Original, options: Options, extractor: str, input_format: InputFormat | None = None
) -> Output:
    ranker = _extractor(extractor)
    started = time.perf_counter()
    if original.format == STORED_DOCUMENT:
        document = unpack_document(_bytes(original))
    else:
        document = Content(original.format, _bytes(original)).read(options.language)
    if original.format == STORY:
        options, ranker = story_recipe(document, options, ranker)
    output = Output.of_plan(
        Planner(options, ranker, input_format).plan(document, started), document
    )
    return replace(output, seconds=time.perf_counter() - started)


def time_allowed(content: Path | bytes, *, has_focus: bool = False) -> float:
    """Seconds after which reading counts as hung."""
    try:
        size = content.stat().st_size if isinstance(content, Path) else len(content)
    except OSError:  # the stage will say what is wrong
        size = 0
    return _BASE_SECONDS + _FOCUS_SECONDS * has_focus + _SECONDS_PER_MEGABYTE * size / MEGABYTE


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
