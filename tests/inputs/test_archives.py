import gzip
import io
import random
import stat
import zipfile

import pytest

from gistmill import limits
from tests.inputs.samples import (
    DOCX,
    HTML,
    LATEX_PROJECT,
    PDF,
    PNG,
    PROSE,
    found,
    json_lines,
    outcomes,
    tarred,
    zipped,
)


class _Unseekable(io.BytesIO):
    def tell(self):
        raise OSError


def streamed_zip(members):
    """As written to a pipe, with each member's size after its data."""
    packed = _Unseekable()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


PACKERS = {
    "zip": zipped,
    "stored zip": lambda members: zipped(members, zipfile.ZIP_STORED),
    "bzip2 zip": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "streamed zip": streamed_zip,
    "tar": tarred,
    "tar.gz": lambda members: gzip.compress(tarred(members), 1),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


@each_packer
def test_members_are_judged_as_files_in_a_folder_are(save, pipe, pack):
    data = pack(
        {
            "./dir/b.pdf": PDF,
            "__MACOSX/dir/._b.pdf": b"\0\5",
            "__MACOSX/._page.html": b"\0\5",
            "page_files/ad.html": HTML,
            "page.html": HTML,
            "logo.png": PNG,
            "تقرير.docx": DOCX,
            "inner.zip": zipped({"r.jsonl.gz": gzip.compress(json_lines({"text": "One."}))}),
            "../../up.txt": PROSE,
        }
    )
    expected = [
        ("dir/b.pdf", "pdf"),
        ("__MACOSX", "skipped"),
        ("page_files", "skipped"),
        ("page.html", "html"),
        ("logo.png", "skipped"),
        ("تقرير.docx", "docx"),
        ("inner.zip/r.jsonl.gz:1", "record"),
        ("up.txt", "text"),
    ]
    for name in (save("a", data), pipe(data)):
        entries = found(name)
        assert outcomes(entries) == [(f"{name}/{member}", kind) for member, kind in expected]
        assert (entries[5].content.data, entries[5].path) == (DOCX, None)


@each_packer
def test_a_latex_project_is_one_document(save, pack):
    members = {f"paper/{name}": data for name, data in LATEX_PROJECT.items()}
    entries = found(save("a", pack(members | {"secret.tex": b"Classified."})))
    assert [name for name, kind in outcomes(entries) if kind != "skipped"] == [
        "a/paper/main.tex",
        "a/paper/other.pdf",
        "a/secret.tex",
    ]
    main = entries[2].content.data
    assert b"river rose" in main and b"bridges closed" in main and b"Classified" not in main


@each_packer
def test_members_before_a_truncation_are_kept(save, pipe, pack):
    filler = PDF + random.Random(0).randbytes(200_000)
    data = pack({"a.txt": PROSE, "b.docx": DOCX, "c.pdf": filler, "d.txt": PROSE})[:150_000]
    for name in (save("a", data), pipe(data)):
        assert outcomes(found(name)) == [
            (f"{name}/a.txt", "text"),
            (f"{name}/b.docx", "docx"),
            (f"{name}/c.pdf", "malformed"),
            (name, "malformed"),
        ]


def test_a_tar_cut_between_members_is_not_taken_for_whole(save):
    data = tarred({"a.txt": PROSE, "b.txt": PROSE})[:1024]
    assert outcomes(found(save("a.tar", data))) == [("a.tar/a.txt", "text"), ("a.tar", "malformed")]


def test_a_damaged_or_encrypted_member_fails_alone(save):
    members = {"a.txt": b"Secret.", "b.txt": b"Damaged.", "c.txt": PROSE}
    data = bytearray(zipped(members, zipfile.ZIP_STORED).replace(b"Damaged", b"damaged"))
    data[data.index(b"PK\1\2") + 8] |= 1
    results = [kind for _, kind in outcomes(found(save("a.zip", data)))]
    assert results == ["password_protected", "malformed", "text"]


def test_names_in_an_old_code_page_are_decoded(save):
    name = "التقرير السنوي.txt"
    stand_in = "x" * len(name)
    data = zipped({stand_in: PROSE}).replace(stand_in.encode(), name.encode("cp720"))
    assert outcomes(found(save("a.zip", data))) == [(f"a.zip/{name}", "text")]


def test_link_members_are_skipped(save):
    target = save("secret.txt", PROSE)
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(link, target)
    assert outcomes(found("a.zip", save("a.tar", tarred({"link.txt": target})))) == [
        ("a.zip/link.txt", "skipped"),
        ("a.zip", "empty"),
        ("a.tar/link.txt", "skipped"),
        ("a.tar", "empty"),
    ]


def test_nesting_is_bounded(save):
    data = zipped({"a.txt": PROSE})
    for _ in range(limits.MAX_NESTING - 1):
        data = zipped({"a.zip": data})
    entries = found(save("deep.zip", data), save("deeper.zip", zipped({"a.zip": data})))
    assert [kind for _, kind in outcomes(entries)] == ["text", "too_large"]


def test_a_bomb_is_stopped_by_what_all_its_members_unpack_to(save, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", limits.MEGABYTE)
    inner = zipped({f"{n}.txt": b"a " * 200_000 for n in range(20)})
    results = outcomes(found(save("a.zip", zipped({f"{n}.zip": inner for n in range(20)}))))
    kinds = [kind for _, kind in results]
    assert 0 < kinds.count("text") < 10
    assert set(kinds) == {"text", "too_large"}


def test_a_large_archive_that_packs_as_usual_is_no_bomb(save, pipe, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 100_000)
    filler = PDF + random.Random(0).randbytes(1_000_000)
    data = gzip.compress(tarred({"a.pdf": filler, "b.pdf": filler}), 1)
    assert [kind for _, kind in outcomes(found(save("a.tgz", data), pipe(data)))] == ["pdf"] * 4


@pytest.mark.parametrize("pack", [zipped, lambda members: gzip.compress(tarred(members))])
def test_a_long_run_of_empty_members_fails_the_archive_once(pack, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EMPTY_MEMBERS", 20)
    hollow = {f"{n}.txt": b"" for n in range(21)}
    assert [kind for _, kind in outcomes(found(save("a", pack(hollow))))] == ["too_large"]
    mixed = {f"{n}.txt": b"" if n % 20 else b"The dam held." for n in range(100)}
    assert [kind for _, kind in outcomes(found(save("b", pack(mixed))))].count("text") == 5
