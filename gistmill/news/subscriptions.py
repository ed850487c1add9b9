"""Where feeds are listed: in OPML and text files, and in the pages of their sites."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from lxml import etree

from gistmill import limits
from gistmill.addresses import is_web_address
from gistmill.errors import DocumentError
from gistmill.language.words import clean, one_line
from gistmill.news.feeds import web_link
from gistmill.readers.decoding import decode
from gistmill.readers.html_tree import parse_html

_MAX_FOLDER_DEPTH = 50
_OPML = re.compile(rb"(?i)<opml[\s>]")
# Apps export bare ampersands and angle brackets, at which an XML parser drops text or stops.
_TAG = re.compile(
    r"""<!--(?>.*?(?:-->|\Z))|</outline|<outline\b((?:"[^"]*+"|'[^']*+'|[^<>"'])*+)""", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"&#?\w{1,30};")
_TITLE = re.compile(r"(?i)<title>([^<]*)")
_FEED_TYPE = re.compile(r"(?i)(?:rss|atom|rdf)\+xml|feed\+json")
_FEED_PATH = re.compile(r"(?i)(?:/(?:feed|rss|atom)s?(?:/|\.xml|\.json)?|\.rss|\.atom)$")
_CUSTOMARY_PATHS = ("/feed", "/rss.xml", "/atom.xml", "/feed.xml", "/index.xml", "/feed.json")


@dataclass(frozen=True, slots=True)
class Subscription:
    address: str
    title: str
    group: str | None
    """Folders within folders are joined by "/"."""


def is_opml(data: bytes) -> bool:
    return _OPML.search(data[:4096].replace(b"\0", b"")) is not None


def read_opml(data: bytes) -> tuple[str, list[Subscription]]:
    """Its title, and its feeds."""
    text = decode(data)
    found = []
    folders: list[str] = []
    for tag in _TAG.finditer(text):
        if tag[1] is None:
            del folders[len(folders) - tag[0].startswith("</") :]
            continue
        own = {name.lower(): _unescaped(a or b) for name, a, b in _ATTRIBUTE.findall(tag[1])}
        name = own.get("text") or own.get("title", "")
        if address := own.get("xmlurl"):
            found.append(Subscription(address, name, "/".join(filter(None, folders)) or None))
        if not tag[1].rstrip().endswith("/"):
            folders.append("" if address else name)
            if len(folders) > _MAX_FOLDER_DEPTH:
                raise limits.too_large("the depth of its folders", str(_MAX_FOLDER_DEPTH))
    if not found:
        raise DocumentError("empty", "it lists no feeds")
    title = _TITLE.search(text)
    return _unescaped(title[1]) if title else "", found


def read_addresses(data: bytes) -> list[Subscription]:
    """One to a line, with comments after "#". Empty for any other text."""
    lines = filter(None, (one_line(clean(line)) for line in decode(data).splitlines()))
    names = [line.split()[0] for line in lines if not line.startswith("#")]
    is_list = bool(names) and is_web_address(names[0])
    return [Subscription(name, "", None) for name in names if is_list]


def write_opml(subscriptions: Iterable[Subscription]) -> str:
    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "gistmill feeds"
    folders: dict[etree._Element, dict[str, etree._Element]] = defaultdict(dict)
    body = etree.SubElement(root, "body")
    for feed in subscriptions:
        parent = body
        for name in feed.group.split("/") if feed.group else []:
            if name not in folders[parent]:
                folders[parent][name] = etree.SubElement(parent, "outline", text=name)
            parent = folders[parent][name]
        etree.SubElement(parent, "outline", type="rss", text=feed.title, xmlUrl=feed.address)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True).decode()


def likely_feeds(page: bytes, base: str) -> list[str]:
    """Best first: those that a page declares, those that it links to, and customary places."""
    root = parse_html(decode(page))
    base = next((web_link(tag.get("href", ""), base) for tag in root.iter("base")), None) or base
    declared = [tag for tag in root.iter("link") if _FEED_TYPE.search(tag.get("type", ""))]
    declared.sort(key=lambda tag: "comments" in f"{tag.get('title')}{tag.get('href')}".lower())
    linked = [tag for tag in root.iter("a") if _FEED_PATH.search(tag.get("href", ""))]
    names = [tag.get("href", "") for tag in declared[:3] + linked[:3]] + list(_CUSTOMARY_PATHS)
    return list(dict.fromkeys(filter(None, (web_link(name, base) for name in names))))


def _unescaped(value: str) -> str:
    """Only whole references, or the "&copy=1" of an address would become a sign."""
    return one_line(clean(_REFERENCE.sub(lambda found: html.unescape(found[0]), value)))
