"""Files that belong to another document or to a tool, and the LaTeX that includes them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.readers.latex_includes import inline_includes

Loader = Callable[[str], bytes | None]
"""Gives a file's bytes for its relative POSIX name, or None if it is not to be had."""

PART_OF_LATEX = "part of a LaTeX document"
PAGE_ASSETS = "a saved page's assets"

_TOOL_NAMES = {
    **dict.fromkeys(
        ["__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN"], "a system's own file"
    ),
    **dict.fromkeys(["__pycache__", "node_modules", "CVS"], "a tool's own folder"),
    **dict.fromkeys(["00README.json", "00README.XXX"], PART_OF_LATEX),
}
_ASSET_FOLDER = re.compile(r"(.+)(?:[_.-]files|_fichiers|-Dateien|_archivos)")
_MAIN_FILE = re.compile(rb"^[ \t]*\\begin\s*\{document\}|^[^%\n]{0,200}\\documentclass", re.M)
_GRAPHIC = re.compile(rb"\\includegraphics\*?\s*(?:\[[^]]{0,300}\]\s*)?\{+([^{}\n]{1,300})\}")
_GRAPHICS_PATH = re.compile(rb"\\graphicspath\s*\{((?:\s*\{[^{}\n]{0,300}\}){1,20})")


def clutter_reason(name: str) -> str | None:
    """Why a file or folder of this name is passed over unopened, if it is."""
    if name.startswith("."):
        return "hidden"
    if name.startswith("~$") or name.endswith("~"):
        return "an editor's lock or backup file"
    return _TOOL_NAMES.get(name)


def owning_pages(folder: str) -> list[str]:
    """The pages whose assets a browser would have saved in a folder of this name."""
    match = _ASSET_FOLDER.fullmatch(folder)
    return [f"{match[1]}.html", f"{match[1]}.htm"] if match else []


def latex_parts(names: Iterable[str], load: Loader) -> set[str]:
    """The files that the main files among `names` include as text or show as figures."""
    parts: set[str] = set()
    for name in names:
        if name not in parts and _MAIN_FILE.search(source := load(name) or b""):
            folder = posixpath.dirname(name)
            used = _used_files(source, within(folder, load))
            parts |= {posixpath.normpath(posixpath.join(folder, part)) for part in used} - {name}
    return parts


def _used_files(source: bytes, load: Loader) -> list[str]:
    used: list[str] = []

    def record(name: str) -> bytes | None:
        if (data := load(name)) is not None:
            used.append(name)
        return data

    # The main file fails with this error when its turn comes.
    with suppress(DocumentError):
        source = inline_includes(source, record)
    search_path = _GRAPHICS_PATH.search(source)
    folders = [b"", *re.findall(rb"\{([^{}]*)\}", search_path[1] if search_path else b"")]
    figures = (name.strip().removesuffix(b".pdf") + b".pdf" for name in _GRAPHIC.findall(source))
    return used + [os.fsdecode(folder + figure) for figure in figures for folder in folders]


def within(folder: str, load: Loader) -> Loader:
    """`load`, confined to one of its folders."""

    def load_within(name: str) -> bytes | None:
        name = posixpath.normpath(name)
        return None if name.startswith(("/", "../")) else load(posixpath.join(folder, name))

    return load_within


def folder_loader(folder: Path) -> Loader:
    """Loads the regular files under a folder, whose own path must be free of links."""
    return partial(_load_file, folder)


def _load_file(folder: Path, name: str) -> bytes | None:
    with suppress(OSError, ValueError):
        path = Path(os.path.realpath(folder / name))
        if path.is_relative_to(folder) and path.is_file():
            with path.open("rb") as file:
                # One byte over the limit is enough for the document to be refused.
                return file.read(min(path.stat().st_size, limits.MAX_CHARACTERS + 1))
    return None
