"""Builders of small documents in each format that has markup, and views of what is read."""

import zipfile
from io import BytesIO

import pytest

from gistmill.errors import DocumentError
from gistmill.readers import Content

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table", "draw", "fo")
)


def read(format, source):
    return Content(format, source.encode() if isinstance(source, str) else source).read()


def prose(document):
    return " ".join(document.slice(span) for span in document.sentences)


def headings(document):
    return [(section.heading, section.level) for section in document.sections if section.heading]


def refusal(format, source):
    with pytest.raises(DocumentError) as caught:
        read(format, source)
    return caught.value


def zipped(parts):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx_parts(body, styles=""):
    return {
        "word/document.xml": f'<w:document xmlns:w="{WORD}" xmlns:mc="mc">'
        f"<w:body>{body}</w:body></w:document>",
        "word/styles.xml": f'<w:styles xmlns:w="{WORD}">{styles}</w:styles>',
    }


def odt_parts(body, styles=""):
    return {
        "content.xml": f"<office:document-content {ODF}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    }


def epub_parts(pages, spine, items="", guide=""):
    items += "".join(
        f'<item id="{name}" href="{name.replace(" ", "%20")}.xhtml" '
        f'media-type="application/xhtml+xml" properties="{"nav" if name == "nav" else ""}"/>'
        for name in pages
    )
    order = "".join(f'<itemref idref="{name}"/>' for name in spine)
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
        "book/book.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="dc">'
        f"<metadata><dc:title>The Voyage</dc:title></metadata><manifest>{items}</manifest>"
        f"<spine>{order}</spine><guide>{guide}</guide></package>",
        **{
            f"book/{name}.xhtml": f"<html><head><title/></head><body>{body}</body></html>"
            for name, body in pages.items()
        },
    }
