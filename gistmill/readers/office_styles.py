"""What the styles of word processors mean. Word stores its own under English names everywhere."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from gistmill.outline import Kind
from gistmill.readers.paragraphs import TITLE_LEVEL, Style

Definition = TypeVar("Definition")

_LONGEST_LINEAGE = 20
_HEADING = re.compile(r"(?:heading|عنوان) ?([1-9])")
_TITLE = re.compile(r"(?:doc(?:ument)? ?|paper ?|article ?)?title|العنوان")
_ASIDE = re.compile(
    r"subtitle|authors?|date|affiliations?|figure|illustration|drawing|code"
    r"|(?:toc|contents|index|bibliography) ?(?:\d+|heading)|table of (?:figures|authorities)"
    r"|(?:foot|end)note(?: text)?|(?:table|image|figure)? ?caption|(?:end ?note ?)?bibliography"
    r"|source ?code|code ?block"
)
_MONOSPACED = re.compile(r"courier|consolas|mono(?:space)?\b|menlo|monaco|lucida console", re.I)


def lineage(
    name: str, styles: Mapping[str, Definition], parent: Callable[[Definition], str]
) -> list[Definition]:
    """A style and those that it is based on, the most general first."""
    found: list[Definition] = []
    while name in styles and len(found) < _LONGEST_LINEAGE:
        found.append(styles[name])
        name = parent(found[-1])
    return found[::-1]


def with_style_name(style: Style, name: str) -> Style:
    name = name.lower().strip()
    if heading := _HEADING.fullmatch(name):
        return style.heading(int(heading[1]))
    if _TITLE.fullmatch(name):
        return style.heading(TITLE_LEVEL)
    if name in ("abstract title", "abstracttitle"):
        return style._replace(kind=Kind.HEADING, level=1, abstract=True)
    if name == "abstract":
        return style._replace(kind=Kind.PROSE, abstract=True)
    return style.aside() if _ASIDE.fullmatch(name) else style


def with_outline_level(style: Style, level: float) -> Style:
    """Levels 1 to 9 are headings; any other is body text. A title stays one at any level."""
    if style.kind is Kind.ASIDE or style.level == TITLE_LEVEL:
        return style
    return style.heading(int(level)) if 1 <= level <= 9 else style._replace(kind=Kind.PROSE)


@lru_cache(maxsize=256)
def is_monospaced(font: str) -> bool:
    return _MONOSPACED.search(font) is not None


def number(text: str | None) -> float:
    """The number that a value such as "10.5pt" starts with, else 0."""
    digits = re.match(r"\d{1,6}(?:\.\d+)?", text or "")
    return float(digits[0]) if digits else 0
