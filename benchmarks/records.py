"""The files that peers read and write."""

import json
from collections.abc import Iterable
from pathlib import Path


def read_texts(file: Path) -> dict[str, str]:
    records = map(json.loads, file.read_bytes().splitlines())
    return {r["id"]: r.get("text") or " ".join(s["text"] for s in r["sections"]) for r in records}


def write_summaries(file: Path, ids: Iterable[str], summaries: Iterable[str]) -> None:
    lines = (json.dumps({"id": id, "summary": s}) for id, s in zip(ids, summaries, strict=True))
    file.write_text("".join(f"{line}\n" for line in lines))
