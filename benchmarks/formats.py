"""Pages a second for each format, through the library and through `gistmill inspect`.

A page is 500 words. The files are the example study, repeated, and converted by pandoc; the PDF
is LibreOffice's print of the DOCX. Both programs must be installed.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import GISTMILL, header, measure, row

import gistmill

STUDY = Path(__file__).parents[1] / "examples" / "leak-study.md"
PAGE_WORDS = 500
REPEATS = 20
FILES = 100
WRITERS = {
    "txt": "plain",
    "md": "gfm",
    "html": "html",
    "docx": "docx",
    "odt": "odt",
    "rtf": "rtf",
    "epub": "epub",
    "xml": "jats",
    "tex": "latex",
}


def make_samples(folder: Path) -> list[Path]:
    body = STUDY.read_text(encoding="utf-8").partition("\n")[2] * REPEATS
    samples = [folder / f"sample.{suffix}" for suffix in (*WRITERS, "pdf")]
    for sample, writer in zip(samples, WRITERS.values(), strict=False):
        command = ["pandoc", "-s", "-M", "title=Leaks", "-t", writer, "-o", sample]
        subprocess.run(command, input=body, encoding="utf-8", check=True)
    command = ["soffice", "--headless", "--convert-to", "pdf", "sample.docx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return samples


def main() -> None:
    pages = REPEATS * len(STUDY.read_text(encoding="utf-8").split()) / PAGE_WORDS
    with tempfile.TemporaryDirectory() as scratch:
        samples = make_samples(Path(scratch))
        header("format", "`gistmill.read`, one core", f"`gistmill inspect`, {FILES} files")
        for sample in samples:
            gistmill.read(sample)  # imports the reader
            started = time.perf_counter()
            for _ in range(10):
                gistmill.read(sample)
            alone = 10 * pages / (time.perf_counter() - started)
            (pile := Path(scratch, sample.suffix[1:])).mkdir()
            for number in range(FILES):
                shutil.copy(sample, pile / f"{number}{sample.suffix}")
            together = FILES * pages / measure(GISTMILL, "inspect", pile).seconds
            row(sample.suffix, f"{alone:,.0f}", f"{together:,.0f}")


if __name__ == "__main__":
    main()
