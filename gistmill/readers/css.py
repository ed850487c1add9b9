"""The little of CSS that shows structure: converters mark headings and code by class alone."""

import re

from gistmill.readers.office_styles import is_monospaced, number
from gistmill.readers.paragraphs import Style

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CLASS_SELECTOR = re.compile(r"\s*(?:p|span|div)?\.([\w-]+)\s*")
_DECLARATION = re.compile(r"(font-size|font-weight|font-family|vertical-align)\s*:\s*([^;]*)")
_POINTS = {"pt": 1, "px": 0.75, "rem": 12}
_SHARES = {"em": 1, "%": 0.01}


def class_rules(sheet: str) -> dict[str, str]:
    """The declarations for each class that has a rule of its own."""
    rules: dict[str, str] = {}
    for rule in _COMMENT.sub("", sheet).lower().split("}"):
        selectors, _, body = rule.partition("{")
        wanted = ";".join(found[0] for found in _DECLARATION.finditer(body))[:300]
        for selector in selectors.split(",") if wanted else ():
            if name := _CLASS_SELECTOR.fullmatch(selector):
                rules[name[1]] = f"{rules.get(name[1], '')[-300:]};{wanted}"
    return rules


def with_declarations(style: Style, declarations: str) -> Style:
    for name, value in _DECLARATION.findall(declarations.lower()):
        amount, unit = number(value), value.strip().lstrip("0123456789.")
        match name:
            case "font-size" if amount and unit in _POINTS:
                style = style._replace(size=amount * _POINTS[unit])
            case "font-size" if amount and unit in _SHARES:
                style = style._replace(size=amount * _SHARES[unit] * style.size)
            case "font-weight":
                style = style._replace(bold=unit.startswith("bold") or amount >= 600)
            case "font-family":
                style = style._replace(monospaced=is_monospaced(value))
            case "vertical-align" if unit == "super":
                style = style._replace(raised=True)
    return style
