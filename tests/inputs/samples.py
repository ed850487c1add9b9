"""Small inputs built in memory, and short ways to say what came out of them."""

import io
import json
import tarfile
import zipfile

from gistmill.errors import DocumentError
from gistmill.inputs import Columns, Entry, Skipped
from producer.sources import discover

PROSE = b"The board approved the new pier. Work starts in May.\n"
PDF = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<<>>\nendobj\n"
HTML = b"<!DOCTYPE html><html><body><p>The ferry is back.</p></body></html>"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40)
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
LATEX_PROJECT = {
    "figures/plot.pdf": PDF,
    "intro.tex": b"The river rose.",
    "main.tex": rb"""\documentclass{article} \graphicspath{{figures/}}
\begin{document} \input{intro} \include{parts/end} \includegraphics[width=3cm]{plot}
\input{../secret} \end{document}""",
    "other.pdf": PDF,
    "parts/end.tex": b"The bridges closed.",
}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def tarred(members):
    """A member given as a string is a link to that path."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


DOCX = zipped({"[Content_Types].xml": b"<Types/>", "word/document.xml": b"<document/>"})


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def found(*inputs, **columns):
    return list(discover(inputs, Columns(**columns)))


def outcomes(entries):
    """Each id with its reader, its error's code, or "skipped"."""
    return [(e.id if isinstance(e, Entry) else e.source, _outcome(e)) for e in entries]


def _outcome(entry):
    if isinstance(entry, Skipped):
        return "skipped"
    return entry.content.code if isinstance(entry.content, DocumentError) else entry.content.format


def fields(entry):
    return json.loads(entry.content.data)
