"""What HTML's tags mean, for web pages, e-book chapters and rendered Markdown alike."""

import re
from collections.abc import Mapping
from functools import partial

from lxml import etree

from gistmill.outline import Kind
from gistmill.readers.css import with_declarations
from gistmill.readers.elements import (
    Element,
    Flow,
    check_tag_count,
    formula_text,
    local_name,
    text_of,
    walk,
)
from gistmill.readers.marks import is_note_label, mark
from gistmill.readers.paragraphs import Paragraph, Style, Writer, name_set, nested_too_deeply

_UNSEEN = name_set(
    "head title script style noscript template svg canvas iframe object video audio map "
    "button select textarea input label nav dialog del s strike rt rp"
)
_ASIDES = name_set("aside figure figcaption caption footer address pre listing xmp legend")
_BLOCKS = _ASIDES | name_set(
    "p div section article main header body blockquote center ul ol dl li dt dd hr form fieldset "
    "details summary hgroup h1 h2 h3 h4 h5 h6"
)
_TABLE_PARTS = {"table": Flow.TABLE, "tr": Flow.ROW, "td": Flow.CELL, "th": Flow.CELL}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
# These match a whole class name, ARIA role or EPUB type.
_UNSEEN_NAMES = name_set(
    "toc landmarks page-list pagebreak pagenum pageno backlink footnote-backref headerlink "
    "mw-editsection sr-only visually-hidden visuallyhidden screen-reader-text katex-html "
    "pg-boilerplate navigation"
)
_NOTE_MARK_NAMES = name_set("noteref footnote-ref footnote-reference fnanchor sdfootnoteanc")
_ASIDE_NAMES = name_set(
    "footnote footnotes endnote endnotes rearnote rearnotes bibliography references reflist "
    "copyright-page colophon imprint titlepage halftitlepage dedication acknowledgments "
    "caption wp-caption-text thumbcaption credit byline author authors date subtitle "
    "infobox hatnote admonition-title"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NOTE_ID = re.compile(r"(?:sd(?:foot|end)note|ftn|edn|footnote-?)\d+")
# XHTML may close any element so; to an HTML parser, <title/> swallows the rest of the page.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>", re.I)
# Browsers read on past these, and libxml2 does not.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.I)


def parse_html(text: str) -> Element:
    markup = _EARLY_END.sub("", _SELF_CLOSED.sub("", text)).encode(errors="replace")
    check_tag_count(markup)
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    root: Element | None = etree.fromstring(markup, parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise nested_too_deeply()
    if root is None:
        return etree.Element("html")
    # libxml2 does not know that HTML5's elements end a head that was left open.
    for head in root.findall("head"):
        if any(child.tag in _BLOCKS for child in head):
            head.tag = "div"
    return root


def html_paragraphs(root: Element, css: Mapping[str, str] | None = None) -> list[Paragraph]:
    writer = Writer()
    walk(root, partial(_rule, css or {}), writer, Style(size=12))
    return writer.finish()


def _names_of(element: Element) -> set[str]:
    """An element's classes, ARIA roles and EPUB types."""
    get = element.get
    names = f"{get('class', '')} {get('role', '')} {get('epub:type', '')}"
    return set(names.lower().replace("doc-", "").split())


def _rule(
    css: Mapping[str, str], element: Element, style: Style, writer: Writer
) -> tuple[Flow, Style]:
    tag = local_name(element.tag)
    if tag in _UNSEEN:
        return Flow.SKIP, style
    if element.attrib and tag not in ("html", "body"):
        names, own_css = _names_of(element), element.get("style", "")
        if (
            names & _UNSEEN_NAMES
            or element.get("hidden") in ("", "hidden")
            or _HIDDEN.search(own_css)
        ):
            return Flow.SKIP, style
        if names & _NOTE_MARK_NAMES or _is_note_mark(element, tag, names):
            writer.add(mark(), style)
            return Flow.SKIP, style
        if {"math", "display"} <= names:
            return Flow.FLOAT, style.aside()
        if declarations := ";".join([*(css[n] for n in sorted(names) if n in css), own_css]):
            style = with_declarations(style, declarations)
        if tag in _BLOCKS or tag == "table":
            style = _with_names(style, names, element)
    if tag in _BLOCKS:
        return Flow.BLOCK, _block_style(tag, style)
    if tag in _TABLE_PARTS:
        if tag == "th":
            writer.note_header()
        return _TABLE_PARTS[tag], style
    match tag:
        case "br":
            writer.break_line(style)
        case "b" | "strong":
            style = style._replace(bold=True)
        case "math":
            if element.get("display") != "block":
                writer.add(formula_text(element), style)
            return Flow.SKIP, style
        case "font" if face := element.get("face"):
            style = with_declarations(style, "font-family:" + face)
        case "sup":
            style = style._replace(raised=True)
        case "code" | "tt":
            style = style._replace(monospaced=True)
        case "a" if element.get("href") is not None:
            if style.kind is Kind.HEADING and text_of(element).strip() in ("#", "¶", "§", "🔗"):
                return Flow.SKIP, style
            style = style._replace(linked=True)
    return Flow.INLINE, style


def _is_note_mark(element: Element, tag: str, names: set[str]) -> bool:
    if tag == "sup":
        return bool(names & {"reference", "noprint"})
    if tag != "a" or "#" not in element.get("href", ""):
        return False
    label = text_of(element).strip()
    return is_note_label(label) and (not label[0].isdigit() or element.find("sup") is not None)


def _with_names(style: Style, names: set[str], element: Element) -> Style:
    is_heading = element.tag in _HEADINGS
    if "abstract" in names and not is_heading:
        return style._replace(kind=Kind.PROSE, abstract=True)
    if "abstract-title" in names:
        return style.heading(1)
    if "titlepage" in names and _holds_only_a_heading(element):
        return style  # DocBook gives every section a title page
    if (names & _ASIDE_NAMES and not is_heading) or _NOTE_ID.fullmatch(element.get("id", "")):
        return style.aside()
    return style.heading(0) if "msotitle" in names else style


def _holds_only_a_heading(element: Element) -> bool:
    heading = next(element.iter(*_HEADINGS), None)
    return heading is not None and text_of(heading).strip() == text_of(element).strip()


def _block_style(tag: str, style: Style) -> Style:
    if tag in _HEADINGS:
        return style.heading(_HEADINGS[tag])
    if tag in _ASIDES:
        return style._replace(kind=Kind.ASIDE, verbatim=tag in ("pre", "listing", "xmp"))
    if tag in ("li", "dt", "dd"):
        return style._replace(listed=True)
    return style
