"""Splices the files that a LaTeX document includes into it, so that its bytes are all of it."""

import posixpath
import re
from collections.abc import Callable

from gistmill import limits

_INCLUDE = re.compile(
    rb"""\\begin\{(?P<listing>verbatim|lstlisting|minted|comment)\}.*?(?:\\end\{(?P=listing)\}|\Z)
    | \\verb(?P<fence>[^\w\s*])[^\n]{0,500}?(?P=fence)
    | \\(?:input|include|subfile)\s*\{(?P<name>[^{}\\\#\n]+)\}
    | \\input[ \t]+(?P<bare>[\w./-]+)
    | \\(?:sub)?import\*?\{(?P<folder>[^{}\\\#\n]*)\}\{(?P<imported>[^{}\\\#\n]+)\}
    | \\[\\%] | %[^\r\n]*""",
    re.VERBOSE | re.DOTALL,
)
_END_OF_INPUT = re.compile(rb"^[ \t]*\\endinput\b", re.MULTILINE)


def inline_includes(data: bytes, load: Callable[[str], bytes | None]) -> bytes:
    """An include that cannot be resolved stays as it is, for the reader to report.

    `load` gets a POSIX name relative to the document's folder, and returns None for a file that is
    missing or lies outside that folder. Raises DocumentError if the whole grows too large.
    """
    size, count = len(data), 0

    def splice(source: bytes, parents: tuple[str, ...]) -> bytes:
        def replace(command: re.Match[bytes]) -> bytes:
            nonlocal size, count
            for name in _candidates(command, parents):
                if name in parents or len(parents) >= limits.MAX_INCLUDE_DEPTH:
                    break
                if (included := load(name)) is None:
                    continue
                size, count = size + len(included), count + 1
                if size > limits.MAX_CHARACTERS or count > limits.MAX_INCLUDES:
                    limit = f"{limits.MAX_INCLUDES:,} files or {limits.MAX_CHARACTERS:,} characters"
                    raise limits.too_large("what it includes", limit)
                # The line feed ends a closing comment; the braces keep it from ending a paragraph.
                return splice(_body(included), (*parents, name)).rstrip() + b"\n{}"
            return command[0]

        return _INCLUDE.sub(replace, source)

    return splice(data, ())


def _candidates(command: re.Match[bytes], parents: tuple[str, ...]) -> list[str]:
    """TeX looks beside the main file; the packages for parts also look beside the including one."""
    target = command["name"] or command["bare"] or command["imported"]
    if not target:
        return []
    name = posixpath.join(command["folder"] or b"", target.strip(b' "')).decode(errors="replace")
    folders = ["", *map(posixpath.dirname, parents[-1:])]
    suffixes = [""] if name.endswith(".tex") else [".tex", ""]
    paths = (posixpath.normpath(posixpath.join(f, name + s)) for f in folders for s in suffixes)
    return [p for p in dict.fromkeys(paths) if not p.startswith(("/", "../")) and "\0" not in p]


def _body(source: bytes) -> bytes:
    """A subfile is a document of its own, of which only the body is included."""
    source = _END_OF_INPUT.split(source.removeprefix(b"\xef\xbb\xbf"), maxsplit=1)[0]
    _, begin, rest = source.partition(rb"\begin{document}")
    body, end, _ = rest.partition(rb"\end{document}")
    return body if begin and end and rb"\documentclass" in source else source
