"""Reading PDFs with structure, against pdfminer.six's plain text, and at growing lengths.

    python benchmarks/pdf_reading.py FILE_OR_FOLDER...

Times are CPU seconds of one process, the best of a few rounds. OCR is off, as pdfminer has none.
"""

import argparse
import io
import logging
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pypdfium2 as pdfium
from pdfminer.high_level import extract_text

from gistmill.errors import DocumentError
from gistmill.readers import Content
from gistmill.readers.pdf import ocr, read_pdf


def cpu_seconds(work: Callable[[bytes], object], data: bytes, rounds: int) -> float:
    times = []
    with patch.object(ocr, "ocr_available", lambda: False):
        for _ in range(rounds):
            start = time.process_time()
            work(data)
            times.append(time.process_time() - start)
    return min(times)


def read_document(data: bytes) -> object:
    return Content("pdf", data).read()


def read_plain(data: bytes) -> object:
    return extract_text(io.BytesIO(data))


def compare(paths: list[Path], rounds: int) -> list[bytes]:
    """Prints pages a second, and returns the files that could be read."""
    print("| file | pages | pdfminer.six | outline | times | whole document | times |")
    print("| --- |" + " ---: |" * 6)
    readable, rows = [], []
    for path in paths:
        data = path.read_bytes()
        try:
            ours = [cpu_seconds(work, data, rounds) for work in (read_pdf, read_document)]
        except DocumentError:
            continue
        readable.append(data)
        rows.append((len(pdfium.PdfDocument(data)), cpu_seconds(read_plain, data, rounds), *ours))
        print_row(path.name, *rows[-1])
    if rows:
        print_row("all", *map(sum, zip(*rows, strict=True)))
    return readable


def print_row(name: str, pages: float, theirs: float, *ours: float) -> None:
    cells = "".join(f" {pages / seconds:.0f} | {theirs / seconds:.1f} |" for seconds in ours)
    print(f"| {name} | {pages} | {pages / theirs:.0f} |{cells}")


def repeated(data: bytes, pages: int) -> bytes:
    source, result, output = pdfium.PdfDocument(data), pdfium.PdfDocument.new(), io.BytesIO()
    while missing := pages - len(result):
        result.import_pages(source, list(range(min(missing, len(source)))))
    result.save(output)
    return output.getvalue()


def cost(data: bytes, rounds: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes. Unlike getrusage, VmHWM leaves out the parent's peak."""
    seconds = cpu_seconds(read_document, data, rounds)
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return seconds, int(peak) / 1024


def scale(data: bytes, rounds: int) -> None:
    print("\n| pages | CPU seconds | peak MB |\n| ---: | ---: | ---: |")
    for pages in (100, 1000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, megabytes = fresh.submit(cost, repeated(data, pages), rounds).result()
        print(f"| {pages} | {seconds:.2f} | {megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    paths = [p for i in arguments.inputs for p in (sorted(i.rglob("*.pdf")) if i.is_dir() else [i])]
    if readable := compare(paths, arguments.rounds):
        with patch.object(ocr, "ocr_available", lambda: False):
            wordiest = max(readable, key=lambda data: len(Content("pdf", data).read().text))
        scale(wordiest, arguments.rounds)


if __name__ == "__main__":
    main()
