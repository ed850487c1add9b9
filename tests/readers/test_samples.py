"""Real files from other projects, against the reading that their manifest gives for each."""

import json
import unicodedata

import pytest

import gistmill
from gistmill.readers.pdf import ocr
from tests.conftest import SHARED

MANIFEST = SHARED / "files" / "manifest.jsonl"
LINES = list(map(json.loads, MANIFEST.read_bytes().splitlines())) if MANIFEST.exists() else []
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e"))


def samples(outcome):
    found = [
        pytest.param(line, id=line["path"])
        for line in LINES
        if line["outcome"] == outcome and not line["path"].startswith(("feed/", "opml/"))
    ]
    return pytest.mark.parametrize("sample", found or [None])  # `shared` skips, saying why


def plain(text):
    return " ".join(unicodedata.normalize("NFKC", text).translate(INVISIBLE).split())


@samples("summary")
def test_a_sample_reads_as_its_manifest_says(shared, sample):
    document = gistmill.read(shared / "files" / sample["path"])
    prose = plain(" ".join(map(document.slice, document.sentences)))
    assert document.language == sample["lang"]
    assert [phrase for phrase in sample["contains"] if plain(phrase) not in prose] == []
    assert [phrase for phrase in sample["omits"] if plain(phrase) in prose] == []
    if sample["title"]:
        assert plain(sample["title"]).casefold() in plain(document.title).casefold()
    headings = (plain(section.heading).casefold() for section in document.sections)
    for expected in sample["headings"]:
        assert any(heading.endswith(plain(expected).casefold()) for heading in headings), expected
    assert gistmill.summarize(document, mode="extractive").sentences


@samples("refusal")
def test_a_bad_sample_is_refused_with_its_cause(shared, sample, monkeypatch):
    monkeypatch.setattr(ocr, "ocr_available", lambda: False)
    with pytest.raises(gistmill.DocumentError, match=sample["path"]) as refusal:
        gistmill.read(shared / "files" / sample["path"])
    assert refusal.value.code == sample["cause"]
