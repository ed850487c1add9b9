"""LaTeX source as a stream of tokens, with the author's own macros expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gistmill import limits

PARAGRAPH = "\\par"
VERBATIM = "\\\0"
"""Starts a token that holds the text of `\\verb` or `\\url`."""
LISTING = "\\\1"
"""Starts a token that holds a code listing."""

_TOKEN = re.compile(
    r"""(?P<text>[^\\{}\[\]$%&~\#*\n]+(?:\n(?![ \t]*\n)[^\\{}\[\]$%&~\#*\n]*)*+)
    | (?P<blank>\n(?:[ \t]*\n)+)
    | %[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?
    | \\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?|CCSXML)\}
      (?P<listing>.*?)(?:\\end\{(?P=name)\}|\Z)
    | \\(?:verb\*?|lstinline)(?P<fence>[^\w\s{\[])(?P<code>[^\n]{0,500}?)(?P=fence)
    | \\(?:url|nolinkurl|path|lstinline)\{(?P<address>[^{}\n]*)\}
    | \\href\{[^{}\n]*\}
    | (?P<command>\\[a-zA-Z@]+)[ \t]*(?:\n(?![ \t]*\n)[ \t]*)?
    | (?P<sign>\\.|\$\$|\#+\d|.)""",
    re.VERBOSE | re.DOTALL,
)
_LONGEST_OPTION = 500  # tokens; a bracket that stays open for longer is text
_LONGEST_EXPANSION = 100_000  # tokens that one macro in the source may give rise to


class Macro(NamedTuple):
    body: list[str]
    arguments: int = 0
    default: list[str] | None = None
    """The first argument's value, if that argument is optional."""


def tokenize(source: str) -> Iterator[str]:
    """A token is a command, a special character or a run of text."""
    for match in _TOKEN.finditer(source):
        match match.lastgroup:
            case "text" | "command" | "sign" as group:
                yield match[group]
            case "blank":
                yield PARAGRAPH
            case "code" | "address" as group:
                yield VERBATIM + match[group]
            case "listing" if match["name"][0] in "vVlm":
                yield LISTING + match["listing"]


class Tokens:
    def __init__(self, source: str) -> None:
        self.macros: dict[str, Macro] = {}
        self._source = tokenize(source)
        self._pending: list[str] = []  # last first
        self._expanded = 0
        self._budget = 2_000_000 + 5 * len(source)

    def next(self) -> str:
        """The empty string at the end."""
        if self._pending:
            return self._pending.pop()
        self._expanded = 0
        return next(self._source, "")

    def push(self, tokens: list[str]) -> None:
        self._budget -= len(tokens) + sum(map(len, tokens)) // 10
        if self._budget < 0:
            raise limits.too_large("what its macros expand to", "many times its own size")
        self._pending += reversed(tokens)

    def accept(self, wanted: str) -> bool:
        """Take the next token, past white space, if it is the one wanted."""
        token, space = self.next(), []
        while token.isspace():
            token, space = self.next(), [token]
        if token != wanted:
            self._pending += [token, *space] if token else space
        return token == wanted

    def argument(self) -> list[str]:
        if self.accept("{"):
            return self.until("}")
        token = self.next()
        if token.isspace():
            token = self.next()
        if token in ("", "}"):
            self.push([token] if token else [])
            return []
        if token[0] in "\\#":
            return [token]
        token = token.lstrip()
        self.push([token[1:]] if token[1:] else [])
        return [token[0]]

    def name(self) -> str:
        return "".join(self.argument()).strip()

    def option(self) -> list[str] | None:
        if not self.accept("["):
            return None
        taken: list[str] = []
        depth = 0
        while len(taken) < _LONGEST_OPTION and (token := self.next()):
            if token == "]" and not depth:
                return taken
            taken.append(token)
            depth += (token == "{") - (token == "}")
            if depth < 0 or token == PARAGRAPH:
                break
        self.push(["[", *taken])
        return None

    def until(self, closer: str) -> list[str]:
        """The tokens before `closer`, outside any inner braces."""
        taken: list[str] = []
        depth = 0
        while token := self.next():
            if token == closer and depth <= 0:
                return taken
            taken.append(token)
            depth += (token == "{") - (token == "}")
        # A brace in an unknown kind of listing was counted; give up only this paragraph.
        end = taken.index(PARAGRAPH) if PARAGRAPH in taken else len(taken)
        self.push(taken[end:])
        return taken[:end]

    def define(self, command: str) -> None:
        """Read what follows `\\def`, `\\let`, `\\newcommand` or `\\newenvironment`."""
        self.accept("*")
        name = self.name()
        if command == "\\let":
            meaning = self.argument()
            meaning = self.argument() if meaning == ["="] else meaning
            self.macros[name] = self.macros.get("".join(meaning), Macro(meaning))
        elif command.endswith("def"):
            parameters = self.until("{")
            self.macros[name] = Macro(self.until("}"), sum(p[0] == "#" for p in parameters))
        else:
            count, default = "".join(self.option() or "").strip(), self.option()
            macro = Macro(self.argument(), int(count) if count in list("123456789") else 0, default)
            if command.endswith("environment"):
                self.macros["end " + name] = Macro(self.argument())
                name = "begin " + name
            self.macros[name] = macro

    def expand(self, name: str) -> None:
        macro = self.macros[name]
        values = []
        if macro.default is not None:
            option = self.option()
            values.append(macro.default if option is None else option)
        values += [self.argument() for _ in range(macro.arguments - len(values))]
        arguments = {f"#{number}": value for number, value in enumerate(values[:9], 1)}
        body: list[str] = []
        for token in macro.body:
            body += arguments.get(token) or ([] if token in arguments else [_unnested(token)])
            if len(body) > _LONGEST_EXPANSION + sum(map(len, values)):
                break
        self._expanded += len(macro.body) + 1
        if self._expanded > _LONGEST_EXPANSION:
            # TeX ends such a loop by a condition, and conditions are not evaluated here.
            del self.macros[name]
        else:
            self.push(body)


def _unnested(token: str) -> str:
    return token[1:] if token.startswith("##") else token
