"""Markdown, read through the HTML that it stands for, since it may hold any HTML itself."""

import re
import tomllib
from functools import cache
from html import escape

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from gistmill.outline import Kind, Outline
from gistmill.readers.decoding import decode
from gistmill.readers.headings import build_outline
from gistmill.readers.html_tree import html_paragraphs, parse_html
from gistmill.readers.paragraphs import nested_too_deeply

_MAX_NESTING = 60
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?!\n)(.{0,20000}?)\n(?:\1|\.\.\.) *(?:\n|$)", re.S)
_TITLE_BLOCK = re.compile(r"% +(.+)\n(?:%.*\n){0,2}")
_TITLE_FIELD = re.compile(r"^title *[:=] *[\"']?(.*?)[\"']?$", re.M)
_TABLE_RULE = re.compile(r"\+[-=:]{3,}[-=:+]*\+$|-{3,}(?: +-{3,})+$")
_UNCLOSED_NOTE = re.compile(r"\[\^(?![^\s\[\]]*+\])|\^\[(?!(?:[^\[\]]++|\[[^\[\]]*+\])*+\])")
_EXPONENT = re.compile(r"(?<=\S)\^([-−+]?\d{1,3})\^")
# What site generators and pandoc add: template tags, attributes, fenced divs, alerts, task boxes,
# citation keys, table captions and imports.
_EXTENSIONS = re.compile(
    r"\{%[^{}]*%\}|\{\{[<%][^{}]*[>%]\}\}|\{(?:[:#.][\w -]|\w+=\")[^{}]*\}|\{-\}"
    r"|^:{3,}(?: ?[\w-]+)?| :{3,}$|^\[![A-Z]+\]|^\[[ xX]\] |^\[TOC\]$| ?\[-?@\w[^\[\]]*\]"
    r"|^(?:Table)?: .*|^(?:import|export) .* from ['\"].*"
)


def read_markdown(data: bytes) -> Outline:
    fields, text = _split_front_matter(decode(data).replace("\u00a0", " "))  # as pasted text has
    markup = _render(text)
    if abstract := fields.get("abstract"):
        markup = f'<div class="abstract">{_render(abstract)}</div>{markup}'
    paragraphs = html_paragraphs(parse_html(markup))
    for paragraph in paragraphs:
        if paragraph.style.kind is not Kind.ASIDE:
            paragraph.text = _EXTENSIONS.sub("", paragraph.text).strip()
    return build_outline([p for p in paragraphs if p.text], fields.get("title"))


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    if block := _TITLE_BLOCK.match(text):
        return {"title": block[1]}, text[block.end() :]
    if not (block := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        fields = (
            tomllib.loads(block[2]) if block[1] == "+++" else yaml.load(block[2], yaml.BaseLoader)
        )
    except (yaml.YAMLError, ValueError, RecursionError):
        # An unquoted colon in the title is the usual fault.
        title = _TITLE_FIELD.search(block[2])
        fields = title and {"title": title[1]}
    if not isinstance(fields, dict):
        return {}, text  # only a paragraph between two rules
    return {k: v for k, v in fields.items() if isinstance(v, str)}, text[block.end() :]


def _render(text: str) -> str:
    parser = _parser()
    environment: dict[str, object] = {}
    try:
        tokens = parser.parse(text, environment)
    except RecursionError as error:
        raise nested_too_deeply() from error
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        raise nested_too_deeply()  # the parser has silently dropped what lies deeper
    markup: str = parser.renderer.render(tokens, parser.options, environment)
    return markup


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    parser.use(footnote_plugin, always_match_refs=True).use(deflist_plugin).use(admon_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, renderer=_formula)
    parser.block.ruler.before("hr", "drawn_table", _drawn_table)
    parser.inline.ruler.before("footnote_inline", "unclosed_note", _unclosed_note)
    parser.inline.ruler.push("exponent", _exponent)
    return parser


def _unclosed_note(state: StateInline, silent: bool) -> bool:
    """The footnote rules would search to the paragraph's end for each such opening."""
    if not _UNCLOSED_NOTE.match(state.src, state.pos, state.posMax):
        return False
    if not silent:
        state.pending += state.src[state.pos]
    state.pos += 1
    return True


def _exponent(state: StateInline, silent: bool) -> bool:
    """Pandoc's 10^6^."""
    if not (power := _EXPONENT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f"<sup>{power[1]}</sup>"
    state.pos = power.end()
    return True


def _formula(source: str, options: dict[str, object]) -> str:
    return f"<pre>{escape(source)}</pre>" if options["display_mode"] else escape(source)


def _drawn_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Takes pandoc's tables, which are drawn with dashes, as listings."""
    opening = range(start, min(start + 2, end))
    if not any(_TABLE_RULE.match(state.getLines(n, n + 1, 0, False).strip()) for n in opening):
        return False
    stop = next((line for line in range(start + 1, end) if state.isEmpty(line)), end)
    if not silent:
        state.push("code_block", "code", 0).content = state.getLines(start, stop, 0, True)
        state.line = stop
    return True
