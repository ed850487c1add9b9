"""Recognizing the text in a picture of a page, with Tesseract. Cheap to import."""

import csv
import io
import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from gistmill.errors import DocumentError

if TYPE_CHECKING:
    from PIL.Image import Image

REMEDY = (
    "install the ocr extra (pip install 'gistmill[ocr]') and Tesseract "
    "(apt install tesseract-ocr tesseract-ocr-ara)"
)
_LANGUAGES = ("eng", "ara")
_MISREAD_COMMA = re.compile("(?<=[ء-ي])[»,]")  # what Tesseract makes of an Arabic comma
_PAGE_SECONDS = 120
_SURE, _LEGIBLE = 70, 50  # Tesseract's confidence, out of 100


class RecognizedLine(NamedTuple):
    """Lengths are in pixels."""

    text: str
    left: int
    right: int
    baseline: float
    height: float
    confidence: float


def ocr_available() -> bool:
    return find_spec("PIL") is not None and bool(_installed_languages())


def recognize(
    image: "Image", dots_per_inch: float, arabic_first: bool
) -> tuple[list[RecognizedLine], int]:
    """The lines in reading order, none if illegible, and the height of the upright image."""
    languages = "+".join(_installed_languages()[:: -1 if arabic_first else 1])
    attempts = []
    for degrees in (0, 90, 270, 180):
        turned = image.rotate(degrees, expand=True)
        lines = list(_recognized_lines(turned, dots_per_inch, languages))
        weights = [len(line.text) for line in lines]
        confidence = fmean([line.confidence for line in lines], weights) if lines else 0
        # Tesseract reads some sideways text, but leaves its boxes standing on end.
        is_level = 2 * sum(line.right - line.left > line.height for line in lines) > len(lines)
        attempts.append((confidence * is_level, lines, turned.height))
        if not lines or attempts[-1][0] >= _SURE:
            break
    confidence, lines, height = max(attempts, key=lambda attempt: attempt[0])
    return (lines if confidence >= _LEGIBLE else []), height


@cache
def _installed_languages() -> tuple[str, ...]:
    try:
        installed = _tesseract("--list-langs").split()
    except DocumentError:
        return ()
    return tuple(language for language in _LANGUAGES if language in installed)


def _recognized_lines(
    image: "Image", dots_per_inch: float, languages: str
) -> Iterator[RecognizedLine]:
    picture = io.BytesIO()
    image.save(picture, "PPM")
    options = ["-l", languages, "--dpi", str(round(dots_per_inch))]
    table = _tesseract("-", "-", *options, "-c", "tessedit_create_tsv=1", stdin=picture.getvalue())
    rows = csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE)
    words = (row for row in rows if (row["text"] or "").strip())
    for _, group in groupby(words, lambda w: (w["block_num"], w["par_num"], w["line_num"])):
        line = list(group)
        feet = sorted(int(word["top"]) + int(word["height"]) for word in line)
        heights = sorted(int(word["height"]) for word in line)
        text = " ".join(word["text"] for word in line)
        yield RecognizedLine(
            text=text if "«" in text else _MISREAD_COMMA.sub("،", text),
            left=min(int(word["left"]) for word in line),
            right=max(int(word["left"]) + int(word["width"]) for word in line),
            baseline=feet[len(feet) // 4],  # above the descenders
            height=heights[len(heights) * 4 // 5],
            confidence=median(float(word["conf"]) for word in line),
        )


def _tesseract(*arguments: str, stdin: bytes = b"") -> str:
    # Documents are read in parallel already, and Tesseract's threads crawl on busy cores.
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=stdin,
            capture_output=True,
            env=environment,
            timeout=_PAGE_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError) as error:
        raise DocumentError(
            "ocr_failed", f"text recognition failed; check that tesseract works ({error})"
        ) from error
