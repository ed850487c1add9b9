import csv
import gzip
import io
import json
import tracemalloc

import pytest

from gistmill import limits
from gistmill.inputs import Columns
from producer.sources import discover
from tests.inputs.samples import fields, found, json_lines, outcomes

ENGLISH = [
    {
        "id": "1",
        "title": "Café",
        "text": 'It costs €4; “a bargain”, they said.\n\nThe "pier" is new.',
    },
    {"id": "2", "title": "", "text": "Crews went on strike | ferries stayed in port."},
]
ARABIC = [
    {"id": "1", "title": "المتحف", "text": "افتتح المتحف اليوم، وحضر الوزير الحفل."},
    {"id": "2", "title": "القطار", "text": "وصل القطار متأخرا بسبب الأمطار الغزيرة."},
]


def table(records, header=("id", "title", "text"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(record.values() for record in records)])
    return text.getvalue()


def as_records(entries):
    return [{"id": e.id, "title": fields(e)["title"], "text": fields(e)["text"]} for e in entries]


BY_COLUMN = {name: [record[name] for record in ENGLISH] for name in ENGLISH[0]}
FORMS = {
    "lines.jsonl": json_lines(*ENGLISH),
    "lines.json": json_lines(*ENGLISH).replace(b"\n", b"\r\n\r\n"),
    "lines.txt": json_lines(*ENGLISH),
    "pasted.jsonl": b"```json\n// export\n" + json_lines(*ENGLISH) + b"```\n",
    "indented.jsonl": "".join(json.dumps(record, indent=2) for record in ENGLISH),
    "list.json": json.dumps(ENGLISH),
    "list.jsonl": json.dumps(ENGLISH, indent=1),
    "held.json": json.dumps({"n": 2, "tags": [{"a": 1}], "hits": {"docs": ENGLISH}}, indent=2),
    "splits.json": json.dumps({"train": ENGLISH[:1], "test": ENGLISH[1:]}),
    "keyed.json": json.dumps({r["id"]: {"title": r["title"], "text": r["text"]} for r in ENGLISH}),
    "columns.json": json.dumps(BY_COLUMN),
    "frame.json": json.dumps({name: dict(enumerate(cells)) for name, cells in BY_COLUMN.items()}),
    "comma.csv": table(ENGLISH),
    "semicolon.CSV": table(ENGLISH, delimiter=";"),
    "bar.csv": table(ENGLISH, delimiter="|", quoting=csv.QUOTE_ALL),
    "tab.tsv": table(ENGLISH, delimiter="\t", lineterminator="\r"),
    "stated.csv": "sep=^\n" + table(ENGLISH, delimiter="^"),
    "titled.csv": "Content;;\nMay, 2024;;\n;;\n" + table(ENGLISH, delimiter=";") + ";;\n\n",
    "padded.csv": table(ENGLISH, (" ID ", "Headline", " Full Text")),
    "joined.csv": table(ENGLISH[:1]) + table(ENGLISH[1:]),
    "arabic-names.csv": table(ENGLISH, ("المعرّف", "العنوان", "النص")),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(save, name):
    assert as_records(found(save(name, FORMS[name]))) == ENGLISH


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "code page"])
@pytest.mark.parametrize(("records", "code_page"), [(ENGLISH, "cp1252"), (ARABIC, "cp1256")])
def test_every_encoding_gives_the_same_records(save, records, code_page, encoding):
    encoding = code_page if encoding == "code page" else encoding
    save("a.csv", table(records).encode(encoding))
    save("a.jsonl", json_lines(*records).decode().encode(encoding))
    assert as_records(found("a.csv", "a.jsonl")) == records * 2


def test_an_encoding_may_show_late(save):
    data = json_lines({"text": "Plain. " * 400_000}, *ARABIC)
    assert as_records(found(save("a.jsonl", data))[1:]) == ARABIC


def test_a_field_may_be_very_long(save):
    records = [{"id": "1", "title": "", "text": "A long line.\n" * 400_000}]
    save("a.json", json.dumps(records[0]))
    assert as_records(found(save("a.csv", table(records)), "a.json")) == records * 2


def test_only_what_shapes_the_summary_is_content(save):
    data = json_lines(
        {"id": 7, "text": "Same.", "summary": "Short.", "title": None},
        {"Body": "Same.", "id": 7, "views": 3},
        {"id": None, "text": ["Same."]},
    )
    entries = found(save("a.jsonl", data))
    assert [(e.id, e.source, e.line, e.reference) for e in entries] == [
        ("7", "a.jsonl", 1, "Short."),
        ("7", "a.jsonl", 2, None),
        ("a.jsonl:3", "a.jsonl", 3, None),
    ]
    assert len({entry.content for entry in entries}) == 1


def test_a_lone_record_keeps_its_sections_and_is_not_taken_for_its_comments(save):
    sections = [{"heading": "Results", "text": "It held."}]
    record = {"comments": [{"text": "Nice."}], "lang": "en", "sections": sections}
    [entry] = found(save("a.json", json.dumps(record, indent=2)))
    assert fields(entry) == {"title": "", "lang": "en", "text": "", "sections": sections}


def test_ids_and_texts_are_storable(save):
    [entry] = found(save("a.jsonl", r'{"id": "a\u0000\ud800", "text": "b\u0000\udc00"}'))
    assert (entry.id, fields(entry)["text"]) == ("a \ufffd", "b \ufffd")


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('{"id": "x", "text": "Cut sho', "bad_record"),
        ('{"id": "x", "text":', "bad_record"),
        ('{"id": "x",', "bad_record"),
        ('{"sections": [{"heading": "A", "text": "B."}, {"hea', "bad_record"),
        ("{'text': 'Python.'}", "bad_record"),
        ("not JSON at all", "bad_record"),
        ("12 angry men", "bad_record"),
        ('"a string"', "bad_record"),
        ("[1, 2]", "bad_record"),
        ("null", "bad_record"),
        ('{"text": ' + "[" * 5000, "bad_record"),
        ('{"text": {"a": 1}}', "bad_record"),
        ('{"body": "One.", "content": "Two."}', "bad_record"),
        ('{"text": null}', "empty"),
        ('{"title": "No text"}', "empty"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_line_fails_alone_with_its_number(save, line, code, position):
    lines = ['{"id": "good", "text": "Fine."}'] * 2
    lines.insert(position, line)
    expected = [("good", "record")] * 2
    expected.insert(position, (f"a.jsonl:{position + 1}", code))
    entries = found(save("a.jsonl", "\n".join(lines) + "\n"))
    assert outcomes(entries) == expected
    assert entries[position].content.message.startswith(f"line {position + 1} ")


def test_bad_lines_in_a_row_each_fail(save):
    data = '{"text": "One."}\n{bad\n"worse\n}\n{"text": "Two."}\n'
    assert [entry.line for entry in found(save("a.jsonl", data))] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bad_record_in_a_list_fails_alone(save, indent):
    records = [{"id": name, "text": f"{name}."} for name in "abc"]
    text = json.dumps({"data": records}, indent=indent)
    broken = found(save("a.json", text.replace('"b."', '"b\\q."')))
    cut = found(save("b.json", text[: text.index("c.")]))
    assert [kind for _, kind in outcomes(broken)] == ["record", "bad_record", "record"]
    assert [kind for _, kind in outcomes(cut)] == ["record", "record", "bad_record"]
    assert broken[1].line == (7 if indent else 1)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ('x,"Never closed', "bad_record"),
        ("x,One, two", "bad_record"),
        ("x,", "empty"),
        ("x", "empty"),
    ],
)
def test_a_bad_row_fails_alone_with_its_number(save, row, code):
    entries = found(save("a.csv", f'id,text\na,"One.\nTwo."\n{row}\nb,Three.\nc,"Four."\n'))
    assert [kind for _, kind in outcomes(entries)] == ["record", code, "record", "record"]
    assert [entry.line for entry in entries] == [2, 4, 5, 6]


def test_a_table_whose_quotes_never_pair_is_given_up_early(save):
    entries = found(save("a.csv", "id,text\n" + '1,x","y\n' * 5000))
    assert len(entries) < 50
    assert outcomes(entries[-1:]) == [("a.csv", "malformed")]


def test_an_oversized_record_fails_alone(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_CHARACTERS", 100_000)
    data = json_lines({"text": "One."}, {"text": "Long. " * 100_000}, {"text": "Two."})
    kinds = [kind for _, kind in outcomes(found(save("a.jsonl", data)))]
    assert kinds == ["record", "too_large", "record"]


def test_an_unquoted_text_may_start_with_a_quotation(save):
    [entry] = found(save("a.tsv", 'id\ttext\n1\t"Stop," she said.\n'))
    assert fields(entry)["text"] == '"Stop," she said.'


@pytest.mark.parametrize("header", [("id", "title", "notes"), ("id", "body", "content")])
def test_an_unclear_text_column_fails_once_until_it_is_named(save, header):
    save("a.csv", "Export of May\n" + table(ENGLISH, header))
    save(
        "a.json",
        json.dumps({"rows": [dict(zip(header, r.values(), strict=True)) for r in ENGLISH]}),
    )
    for name in ("a.csv", "a.json"):
        [entry] = found(name)
        assert entry.content.code == "missing_column"
        assert all(word in entry.content.message for word in (*header, "--text-column"))
        assert as_records(found(name, title=header[1], text=header[2].upper())) == ENGLISH


def test_a_mistyped_column_is_not_ignored(save):
    [entry] = found(save("a.jsonl", json_lines(*ENGLISH)), id="key")
    assert '"key"' in entry.content.message and "--id-column" in entry.content.message


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        ("a.csv", "id,text\n,\n", "empty"),
        ("a.json", "[]", "empty"),
        ("a.json", '{"data": []}', "empty"),
        ("a.json", "[1, 2, 3]", "malformed"),
        ("a.json", '{"items": [{"text": "Cut sho', "malformed"),
    ],
)
def test_a_file_without_records_fails_once(save, name, data, code):
    assert outcomes(found(save(name, data))) == [(name, code)]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.jsonl.gz"])
def test_records_before_a_truncation_are_kept_whole(save, name):
    records = [{"id": str(n), "title": "", "text": f"Story {n**5} ends."} for n in range(400)]
    data = gzip.compress(table(records).encode() if "csv" in name else json_lines(*records))
    *kept, last = found(save(name, data[: len(data) * 3 // 4]))
    assert len(kept) > 250
    assert as_records(kept) == records[: len(kept)]
    assert outcomes([last]) == [(name, "malformed")]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_memory_does_not_grow_with_the_file(save, name):
    records = [{"id": "1", "title": "", "text": "Rain fell. " * 4000}] * 1000
    write = {
        "csv": table,
        "jsonl": lambda r: json_lines(*r),
        "json": lambda r: json.dumps({"r": r}),
    }
    save(name, write[name[2:]](records))
    tracemalloc.start()
    count = sum(entry.id == "1" for entry in discover([name], Columns()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < 25_000_000


def test_a_corpus_is_read_whole(shared):
    path = shared / "corpora/elife.dev.jsonl.gz"
    with gzip.open(path) as lines:
        expected = [(record["id"], record["summary"]) for record in map(json.loads, lines)]
    assert [(entry.id, entry.reference) for entry in found(str(path))] == expected


@pytest.mark.parametrize("row", ["\n", ",\r\n", '"",""\n'])
def test_an_endless_run_of_empty_rows_is_refused(row, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EMPTY_ROWS", 10_000)
    table = "id,text\n1,The dam held.\n{}2,The wall fell.\n"
    padded, hollow = (table.format(row * count).encode() for count in (10_000, 500_000))
    assert [kind for _, kind in outcomes(found(save("a.csv", padded)))] == ["record", "record"]
    assert [kind for _, kind in outcomes(found(save("b.csv", hollow)))] == ["record", "too_large"]
