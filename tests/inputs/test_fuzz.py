import bz2
import gzip
import io
import json
import lzma
import random
import zipfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gistmill.errors import DocumentError
from gistmill.inputs import Columns, Entry
from gistmill.inputs.unpacking import Origin, stream_entries
from gistmill.language.words import clean
from gistmill.readers import READERS
from gistmill.readers.record import Record
from tests.inputs.samples import DOCX, LATEX_PROJECT, PROSE, found, json_lines, tarred, zipped

ROUNDS = 120
RECORD = {"id": 1, "title": "é", "text": "One.", "sections": [{"heading": "A", "text": "Two."}]}
MEMBERS = {**LATEX_PROJECT, "é.docx": DOCX, "x" * 120: PROSE, "r.jsonl": json_lines(RECORD)}
SEEDS = {
    "a.jsonl": json_lines(RECORD, RECORD, RECORD),
    "a.json": json.dumps({"a": {"b": [1, 2]}, "data": [RECORD] * 3}, indent=1).encode(),
    "b.json": json.dumps({"id": [1, 2], "text": ["One.", "Two."]}).encode(),
    "a.csv": b'sep=;\nid;text\n1;"One;\n""two""."\n2;Three.\n',
    "b.csv": "id,text\n1,نص\n".encode("utf-16"),
    "a.zip": zipped(MEMBERS),
    "b.zip": zipped({"a.txt": PROSE, "a.zip": DOCX}, zipfile.ZIP_LZMA),
    "a.tar": tarred(MEMBERS).rstrip(b"\0"),
    "a.tgz": gzip.compress(tarred(MEMBERS), mtime=0),
    "a.bz2": bz2.compress(zipped(MEMBERS)),
    "a.xz": lzma.compress(json_lines(RECORD)),
}


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.randbytes(1), bytes([chance.choice(b'"{}[],:\n\\\0\xff')])])
        data[at : at + chance.choice([0, 1, 1, 1, 1, 1, 9, len(data)])] = piece
    return bytes(data)


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_input_gives_only_sound_entries(save, pipe, name):
    chance = random.Random(name)
    for turn in range(ROUNDS):
        data = mutated(SEEDS[name], chance)
        entries = found(save(name, data) if turn % 3 else pipe(data))
        assert any(isinstance(entry, Entry) for entry in entries), data
        for entry in entries:
            assert entry.source == clean(entry.source)
            if isinstance(entry, Entry):
                check(entry)


NAMES = st.sampled_from(["id", "title", "text", "body", "content", "sections", "data", "0", ""])
SHAPES = st.recursive(
    st.sampled_from([None, 1, 2.5, True, "", "One.", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=12,
)


@given(SHAPES, st.sampled_from([None, 1]))
@example({"data": [1, 2], "text": "One."}, None)
def test_json_of_any_shape_gives_only_sound_entries(shape, indent):
    data = io.BytesIO(json.dumps(shape, indent=indent).encode())
    entries = list(stream_entries(data, Origin("a.json", Columns(), "a.json")))
    assert entries
    for entry in entries:
        check(entry)


def check(entry):
    assert entry.id == clean(entry.id)
    if isinstance(entry.content, DocumentError):
        assert entry.content.message == clean(entry.content.message)
    elif entry.content.format == "record":
        record = Record.model_validate_json(entry.content.data)
        assert record.text or record.sections
    else:
        assert entry.content.format in READERS
