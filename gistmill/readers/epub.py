"""E-books: the chapters in the order of the spine, without the navigation."""

import posixpath
from urllib.parse import unquote

from gistmill.document import Note
from gistmill.errors import DocumentError
from gistmill.outline import Outline
from gistmill.readers.css import class_rules
from gistmill.readers.decoding import decode
from gistmill.readers.elements import Element, text_of
from gistmill.readers.headings import build_outline
from gistmill.readers.html_tree import html_paragraphs, parse_html
from gistmill.readers.paragraphs import Paragraph
from gistmill.readers.zip_parts import ZipParts

_FURNITURE = ("toc", "cover", "title-page", "copyright-page", "colophon", "index", "loi", "lot")
_LONGEST_FURNITURE = 3000  # characters of sentences; a guide may point into a file of chapters
_UNTITLED = ("untitled", "unknown")


def read_epub(data: bytes) -> Outline:
    parts = ZipParts(data, "an EPUB book")
    rootfile = parts.xml("META-INF/container.xml").find(".//{*}rootfile")
    package_name = "" if rootfile is None else rootfile.get("full-path", "")
    package = parts.xml(package_name)
    chapters = _spine(package, package_name)
    _refuse_encrypted(parts, chapters)
    furniture = {
        _resolve(package_name, reference.get("href", ""))
        for reference in package.iterfind("{*}guide/{*}reference")
        if reference.get("type") in _FURNITURE
    }
    present = [name for name in chapters if name in parts]
    if not present:
        raise DocumentError("malformed", "it is damaged: it has no chapters; get a fresh copy")
    css = class_rules(_style_sheets(parts, package, package_name))
    paragraphs = []
    for name in present:
        chapter = html_paragraphs(parse_html(decode(parts.read(name))), css)
        if name not in furniture or len(present) == 1 or _is_long(chapter):
            paragraphs += chapter
    title = text_of(package.find("{*}metadata//{*}title")).strip()
    outline = build_outline(paragraphs, None if title.lower() in _UNTITLED else title)
    if missing := len(chapters) - len(present):
        message = f"{missing} of its {len(chapters)} parts are missing from the file"
        outline.notes.append(Note("missing_chapters", message))
    return outline


def _spine(package: Element, package_name: str) -> list[str]:
    """Items outside the linear order hold notes, answers and enlarged figures."""
    pages = {
        item.get("id"): _resolve(package_name, item.get("href", ""))
        for item in package.iterfind("{*}manifest/{*}item")
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "")
    }
    spine = [item for item in package.iterfind("{*}spine/{*}itemref") if item.get("idref") in pages]
    linear = [item for item in spine if item.get("linear") != "no"]
    return list(dict.fromkeys(pages[item.get("idref")] for item in linear or spine))


def _style_sheets(parts: ZipParts, package: Element, package_name: str) -> str:
    items = package.iterfind("{*}manifest/{*}item[@media-type='text/css']")
    names = dict.fromkeys(_resolve(package_name, item.get("href", "")) for item in items)
    return "".join(parts.read(name).decode("latin-1") for name in names if name in parts)


def _refuse_encrypted(parts: ZipParts, chapters: list[str]) -> None:
    """Books without DRM may still list their fonts as encrypted."""
    references = parts.optional_xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if {_resolve("", reference.get("URI", "")) for reference in references} & set(chapters):
        raise DocumentError(
            "password_protected", "it is encrypted with DRM; get a copy without that protection"
        )


def _resolve(base: str, href: str) -> str:
    path = unquote(href.partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), path))


def _is_long(chapter: list[Paragraph]) -> bool:
    sentences = (p.text for p in chapter if p.is_prose and p.ends_sentence)
    return sum(map(len, sentences)) > _LONGEST_FURNITURE
