import csv
import json
import random
from collections import Counter

import pytest
from hypothesis import given, strategies

from gistmill.corpora.domains import guess_domain
from gistmill.corpora.normalizing import normalize
from gistmill.corpora.preparing import PRESETS, prepare
from gistmill.errors import SetupError
from gistmill.inputs import Columns
from gistmill.prose import Prose
from gistmill.training.corpus import SPLITS, Corpus, open_splits, split_file
from gistmill.training.labels import weak_labels
from tests.evaluation.samples import pair, prose_of, read, story, write
from tests.texts import ARABIC, NEWS, STUDY


@pytest.fixture
def prepared(tmp_path):
    """Prepares records, and gives the report and each split's records."""

    def run(records, preset="default", **options):
        corpus = Corpus(write(tmp_path / "raw.jsonl", records), Columns())
        report = prepare([(corpus, None)], tmp_path / "out", PRESETS[preset], **options)
        return report, {name: read(split_file(tmp_path / "out", name)) for name in SPLITS}

    return run


@pytest.mark.parametrize(
    ("text", "plain", "folded"),
    [
        ("مُدَرِّس مـــدرس", "مُدَرِّس مدرس", "مدرس مدرس"),
        ("أين إذن آثار، هنا؟", "أين إذن آثار، هنا؟", "اين اذن اثار, هنا?"),
        ("\ufed7\ufee0\ufee2 \u200f5\xa0m²", "قلم 5 m²", "قلم 5 m2"),
        ("عام 1440 هـ", "عام 1440 هـ", "عام 1440 ه"),
        ("See https://a.example/b?c=1, or ask a.b@c.example now.", "See , or ask now.", None),
        ("A \ufb01ne co\xadop.\n\n  - item", "A fine coop.\n\n  - item", None),
    ],
)
def test_spelling_is_folded_only_on_request(text, plain, folded):
    assert normalize(text) == plain
    assert normalize(text, fold_spelling=True) == (folded or plain)


@given(strategies.text("أإاهـَّ،؟ ab\n\u200b\ufed7"), strategies.booleans())
def test_normalizing_twice_changes_nothing_more(text, fold_spelling):
    once = normalize(text, fold_spelling)
    assert normalize(once, fold_spelling) == once


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        (NEWS, "news"),
        (ARABIC, "news"),
        (STUDY.read_text(), "research"),
        (" ".join(story(0, 200)), "general"),
        ("Bread is easy. First, mix the flour. Then add water. Bake it for an hour.", "procedural"),
        (
            "الخبز سهل التحضير. اخلطي الدقيق بالماء. ثم أضيفي الملح. اتركي العجين ساعة.",
            "procedural",
        ),
    ],
    ids=range(6),
)
def test_the_domain_is_guessed(text, domain):
    assert guess_domain(prose_of(text).document) == domain


def test_weak_labels_mark_the_top_three_tenths_of_overlap():
    words = [f"word{letter}" for letter in "abcdefghij"]
    other = [f"other{letter}" for letter in "abcdefghij"]
    prose = prose_of(" ".join(f"Go {' '.join(words[:n] + other[n:])}." for n in range(10)))
    assert weak_labels(prose, " ".join(words)).tolist() == [False] * 7 + [True] * 3
    assert weak_labels(prose, words[8]).tolist() == [False] * 9 + [True]
    assert not weak_labels(prose, "unrelated").any()


def test_each_filter_reports_what_it_dropped(prepared):
    long = " ".join(story(99, 40))
    faulty = [
        pair(10, text="Too short to use. It ends here."),
        pair(11, length=120),
        pair(12, summary="The harbour."),
        pair(13, length=90, summary=" ".join(story(13, 20))),
        pair(14, length=90),
        pair(15, summary=" ".join(story(15, 7))),
        pair(16, text=ARABIC, lang="en"),
        pair(17, text=" ".join(story(17)).replace(". T", ", t")),
        pair(
            18, summary="Quarterly profits rose sharply at several overseas banks, analysts said."
        ),
        pair(19, text=f"{story(19)[4]} " * 9),
        pair(20, summary=story(20)[4] + ".."),
        pair(21, text=f"{' '.join(story(0))} {long[:200]}"),
        pair(22, summary=" "),
        pair(23, text=""),
    ]
    report, splits = prepared([*map(pair, range(10)), *faulty], "paper")
    assert report.dropped == {
        "--min-words 50": 1,
        "--max-words 1200": 1,
        "--min-summary-words 10": 1,
        "--max-summary-words 200": 1,
        "--min-compression 0.03": 1,
        "--max-compression 0.6": 1,
        "--min-language-share 0.5": 1,
        "--min-sentences 2": 1,
        "--min-quality 0.6": 3,
        "duplicate": 1,
        "no text or no summary": 2,
    }
    assert report.read == 24
    assert {r["id"] for part in splits.values() for r in part} == {f"r{n}" for n in range(10)}


def test_the_default_keeps_long_documents_and_those_that_only_open_alike(prepared):
    opening = " ".join(story(50))
    records = [pair(n, text=f"{opening} {' '.join(story(n, 400))}") for n in range(3)]
    copy = records[0] | {
        "id": "copy",
        "title": "Other",
        "text": records[0]["text"].replace(" a ", "  A "),
    }
    assert prepared([*records, copy])[0].dropped == {"duplicate": 1}


def test_one_language_can_be_asked_for(prepared):
    arabic = pair(1, text=ARABIC, summary=ARABIC.split("\n\n")[1][:120])
    report, splits = prepared([pair(0), arabic], language="ar")
    assert report.dropped == {"--min-language-share 0.5": 1}
    assert [(record["id"], record["lang"]) for record in splits["train"]] == [("r1", "ar")]


def test_the_split_is_stratified_and_follows_the_seed_not_the_order(prepared):
    def dev_ids(records, **options):
        return {record["id"] for record in prepared(records, **options)[1]["dev"]}

    records = [pair(n, domain="Legal" if n % 5 else "memo") for n in range(100)]
    part = {"legal": 8, "memo": 2}
    assert prepared(records)[0].splits == {
        "train": {"legal": 64, "memo": 16},
        "dev": part,
        "test": part,
    }
    assert dev_ids(records) == dev_ids(records[::-1]) != dev_ids(records, seed=1)


@pytest.mark.parametrize("seed", range(3))
def test_no_version_of_a_document_crosses_the_split(prepared, tmp_path, seed):
    records = []
    for n in range(100 * seed, 100 * seed + 30):
        sentences, other = story(n, 30), story(-n - 1000, 6)
        versions = [
            (sentences, sentences[0]),
            ([other[0], *sentences[2:], other[1]], sentences[5]),  # updated
            (sentences[8:18], sentences[9]),  # an excerpt
            ([sentences[0], *other], sentences[0]),  # another text with its summary
        ]
        records += [{"id": n, "text": " ".join(text), "summary": s} for text, s in versions]
    random.Random(seed).shuffle(records)
    _, splits = prepared(records)
    assert [len(part) for part in splits.values()] == [96, 12, 12]
    for part in splits.values():
        assert set(Counter(record["id"] for record in part).values()) == {4}
    raw = open_splits([tmp_path / "raw.jsonl"], Columns(), 0.2)
    assert list(Counter(example.document.id for example in raw.dev).values()) == [4] * 6


def test_training_reads_back_what_was_prepared(prepared, tmp_path):
    def sections(n):
        return [{"heading": name, "text": " ".join(story(name + str(n)))} for name in "AB"]

    records = [{"id": n, "sections": sections(n), "summary": story(f"B{n}")[1]} for n in range(10)]
    _, written = prepared([record | {"domain": "site.example"} for record in records])
    splits = open_splits([tmp_path / "out"], Columns(text="for another corpus"))
    assert (len(splits.train), len(splits.dev)) == (8, 1)
    for example, record in zip(
        splits.train + splits.dev, written["train"] + written["dev"], strict=True
    ):
        prose = Prose(example.document)
        assert (example.document.id, example.domain) == (record["id"], "news")
        assert prose.sentences == record["sentences"]
        assert weak_labels(prose, example.reference).tolist() == record["labels"]
        assert record["labels"][9] == 1
        assert len(record["keywords"]) == 8


def test_a_spreadsheet_with_its_own_columns_is_prepared(cli, tmp_path):
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-16") as file:
        rows = [[pair(n)["text"], pair(n)["summary"], "Memo"] for n in range(10)]
        csv.writer(file, delimiter=";").writerows([["Body", "Gist", "Kind"], *rows, rows[0]])
    finished = cli(
        "prepare", "in.csv", "-o", "out", "--summary-column=gist", "--domain-column=kind"
    )
    assert finished.returncode == 0
    assert "1  duplicate\n" in finished.stdout
    assert "8  train: 8 memo\n" in finished.stdout
    assert json.loads((tmp_path / "out/report.json").read_text())["read"] == 11

    finished = cli("prepare", "in.csv", "-o", "out", "--summary-column=gist", "--min-words=900")
    assert finished.returncode == 2
    assert "the filters dropped all 11 records: 11 for --min-words 900" in finished.stderr
    assert len(read(tmp_path / "out/train.jsonl")) == 8


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        ("a.jsonl", "", {}, "empty|no records"),
        ("a.csv", "text,summary\n", {}, "no records"),
        ("a.csv", "text,gist\nA b.,A.\n", {}, '"text", "gist"; choose one with --summary-column'),
        ("a.jsonl", '{"post": "A b.", "summary": "A."}', {}, "choose one with --text-column"),
        ("a.csv", "text,summary\nA b.,A.\n", {"summary": "gist"}, 'no column is named "gist"'),
        ("a.csv", "text,summary\nA b.,A.\n", {"domain": "kind"}, 'no column is named "kind"'),
        ("a.csv", "text,summary\nA b.,A.\n", {"summary": "text"}, "cannot be the same column"),
        ("a.csv", "text,summary\nA b.,\nC d.,\n", {}, "none of its 2 .* line 2 has no reference"),
        ("a.txt", NEWS, {}, "plain document"),
        ("a.jsonl", None, {}, "no such file"),
    ],
    ids=range(10),
)
def test_an_unusable_corpus_says_why(tmp_path, name, content, columns, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(SetupError, match=f"cannot use .*{name}: .*({message})"):
        open_splits([tmp_path / name], Columns(**columns))


def test_a_users_own_files_are_never_overwritten(tmp_path):
    own = write(tmp_path / "train.jsonl", map(pair, range(10)))
    other, before = write(tmp_path / "other.jsonl", [pair(0)]), own.read_bytes()
    for source, message in [(own, "one of the inputs"), (other, "choose another folder")]:
        with pytest.raises(SetupError, match=message):
            prepare([(Corpus(source, Columns()), None)], tmp_path, PRESETS["default"])
    assert own.read_bytes() == before


def test_each_corpus_can_be_given_its_own_domain(cli, tmp_path):
    files = [write(tmp_path / f"{n}.jsonl", map(pair, range(n, n + 10))) for n in (0, 10)]
    finished = cli("prepare", *files, "-o", "out", "--domain=A", "--domain=b", "--language=English")
    assert "16  train: 8 a, 8 b\n" in finished.stdout


def test_swapped_columns_are_noticed(tmp_path):
    corpus, said = write(tmp_path / "a.jsonl", map(pair, range(3))), []
    open_splits([corpus], Columns(), report=said.append)
    open_splits([corpus], Columns(text="summary", summary="text"), report=said.append)
    assert ["longer than their texts" in message for message in said] == [True]
