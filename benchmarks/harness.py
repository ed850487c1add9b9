"""Running a command as a user would, and measuring it from outside."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import psutil

GISTMILL = Path(sys.executable).with_name("gistmill")


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    """The peak of the resident memory of the process and its children together."""


def measure(*command: object) -> Usage:
    """With an empty store, so that nothing is answered from an earlier run."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [str(part) for part in command],
            env=os.environ | {"GISTMILL_HOME": home},
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        family, samples = [process], 0
        while process.poll() is None:
            with suppress(psutil.Error):
                if samples % 25 == 0:  # listing children is slow enough to disturb the timing
                    family = [process, *process.children(recursive=True)]
                if samples % 5 == 0:
                    peak = max(peak, sum(member.memory_info().rss for member in family))
            samples += 1
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read()}")
        return Usage(time.perf_counter() - started, peak / 1e6)


def first_records(corpus: Path, count: int, destination: Path, skip: int = 0) -> int:
    with gzip.open(corpus, "rb") as lines:
        records = list(islice(lines, skip, skip + count))
    destination.write_bytes(b"".join(records))
    return len(records)


def numbered_stories(corpora: Path, count: int) -> list[str]:
    """News stories, repeated as needed. The number makes each a job of its own."""
    with gzip.open(corpora / "cnndm.dev.jsonl.gz") as lines:
        stories = [json.loads(line)["text"] for line in lines]
    return [story.replace(". ", f" {n}. ") for n, story in enumerate(islice(cycle(stories), count))]


def write_texts(file: Path, texts: list[str]) -> Path:
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return file


def score(scorer: Path, corpus: Path, results: Path) -> dict[str, float]:
    scores: dict[str, float] = json.loads(
        subprocess.check_output([sys.executable, scorer, corpus, results])
    )
    return scores


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
