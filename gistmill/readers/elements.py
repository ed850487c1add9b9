"""Parsing XML without reaching outside it, and walking an element tree in reading order."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import lru_cache
from html import unescape
from typing import TypeAlias

from lxml import etree

from gistmill import limits
from gistmill.errors import DocumentError
from gistmill.readers.marks import superscript
from gistmill.readers.paragraphs import Style, Writer, nested_too_deeply

Element: TypeAlias = etree._Element


class Flow(Enum):
    """How an element's content joins the text around it."""

    INLINE = auto()
    BLOCK = auto()
    FLOAT = auto()
    TABLE = auto()
    ROW = auto()
    CELL = auto()
    SKIP = auto()


Rule: TypeAlias = Callable[[Element, Style, Writer], tuple[Flow, Style]]
"""Given an element and the style around it, tells its flow and the style inside it."""

_OPEN = {
    Flow.BLOCK: Writer.end_paragraph,
    Flow.FLOAT: Writer.open_float,
    Flow.TABLE: Writer.open_table,
}
_CLOSE = {
    Flow.BLOCK: Writer.end_paragraph,
    Flow.FLOAT: Writer.close_float,
    Flow.TABLE: Writer.close_table,
    Flow.ROW: Writer.end_row,
    Flow.CELL: Writer.end_cell,
}


def parse_xml(data: bytes) -> Element:
    """Loads no DTD and expands no entity; `walk` spells out those that HTML names."""
    check_tag_count(data)
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise nested_too_deeply() from error
        raise DocumentError(
            "malformed",
            f"its XML is malformed or cut short at line {error.lineno}; get a fresh copy",
        ) from error


def check_tag_count(markup: bytes) -> None:
    if markup.count(b"<") > limits.MAX_TAGS:
        raise limits.too_large("the markup", f"{limits.MAX_TAGS:,} tags")


@lru_cache(maxsize=1024)
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def attributes(element: Element) -> dict[str, str]:
    """By local name, since the dialects of a format differ in their namespaces."""
    return {local_name(name): str(value) for name, value in element.items()}


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(map(str, element.itertext()))


def formula_text(math: Element) -> str:
    """MathML on one line, as far as a sentence needs it."""
    pieces = []
    for symbol in math.iter("{*}mi", "{*}mn", "{*}mo", "{*}mtext"):
        text, parent = (symbol.text or "").strip(), symbol.getparent()
        if parent is not None and symbol.getprevious() is not None:
            forms = {"msup": superscript(text, ""), "mfrac": "/" + text}
            text = forms.get(local_name(parent.tag), text)
        pieces.append(text)
    return "".join(pieces)


def walk(root: Element, rule: Rule, writer: Writer, style: Style, *, mixed: bool = True) -> None:
    """Where content is not `mixed`, text between tags is indentation and the rule writes all."""
    stack: list[tuple[Element, Flow, Style, Iterator[Element]]] = []
    children = iter([root])
    while True:
        element = next(children, None)
        if element is None:
            if not stack:
                return
            element, flow, style, children = stack.pop()
            if flow is not Flow.INLINE:
                _CLOSE[flow](writer)
        elif isinstance(element.tag, str):
            flow, inner = rule(element, style, writer)
            if flow is not Flow.SKIP:
                if flow is not Flow.INLINE and flow in _OPEN:
                    _OPEN[flow](writer)
                if mixed and element.text:
                    writer.add(element.text, inner)
                stack.append((element, flow, style, children))
                style, children = inner, iter(element)
                continue
        elif isinstance(element, etree._Entity) and (name := element.text) != unescape(name):
            writer.add(unescape(name), style)
        if mixed and stack and element.tail:
            writer.add(element.tail, style)
