"""Stepping through JSON of any length, one value at a time."""

import json
import re
from collections.abc import Iterator

from gistmill import limits
from gistmill.errors import DocumentError

_DECODER = json.JSONDecoder(strict=False)
_VISIBLE = re.compile(r"[^\s\ufeff\x1a\0]")
_VALUE_AHEAD = re.compile(r"[{\[]")
_REMARK = re.compile(r"#|//|```")
_FIRST_NAME = re.compile(r'\{ ?"[^"\n]{1,60}" ?:')
_LINE_END = re.compile(r"\n")
_LIST = re.compile(r"\[\s*\{")
_UNJOINED = re.compile(r"[^,:\[\s]\s{0,20}\n\{")
_SPREAD = re.compile(r"\{[ \t]*\n")
_OVERLAP = 100
_LONGEST_TOKEN = len("-Infinity") + len(r"\u0000")


class BadValue(Exception):
    """The text at the cursor is not a JSON value. The message completes "line 12 ..."."""

    code = "bad_record"


class LongValue(BadValue):
    code = "too_large"


class Cursor:
    def __init__(self, blocks: Iterator[str]) -> None:
        self.line = 1
        self.column = 0
        self.interruption: DocumentError | OSError | None = None
        """What ended the text early. It waits until the values before it have been read."""
        self._blocks = blocks
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """Move past white space and remarks, and give the next character, or "" at the end."""
        while self._seek(_VISIBLE):
            mark = self._text[self._at]
            if mark not in "#/`" or not _REMARK.match(self._text, self._at):
                return mark
            self._seek(_LINE_END)
        return ""

    def take(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._move(self._at + 1)
        return found

    def value(self) -> object:
        """Read the next value, or raise BadValue and stay in front of it."""
        self.peek()
        value, end = self._decode(limits.MAX_RECORD_CHARACTERS)
        self._move(end)
        return value

    def preview(self, limit: int) -> tuple[object, bool]:
        """The next value and whether it is the last, without moving."""
        value, end = self._decode(limit)
        length = end - self._at
        if not _VISIBLE.search(self._text, end):
            self._extend()
        return value, not _VALUE_AHEAD.search(self._text, self._at + length)

    def is_at_list_of_objects(self) -> bool:
        return bool(_LIST.match(self._text, self._at))

    def is_line_by_line(self) -> bool:
        """Whether objects start lines ahead with nothing to join them, as in JSON Lines."""
        return bool(_UNJOINED.search(self._text, self._at))

    def name(self) -> str:
        """Read an object's next name, and the colon after it."""
        if self.peek() != '"':
            cause = "expecting a name in double quotes" if self.peek() else "it is cut short"
            raise BadValue(f"is not valid JSON: {cause}")
        name = str(self.value())
        if not self.take(":"):
            raise BadValue("is not valid JSON: expecting ':' delimiter")
        return name

    def skip_value(self, column: int, *, is_listed: bool) -> None:
        """Leave a broken value, for the next line that cannot be its inside or its end.

        A list may lie on one line. There the next value shows by opening as the broken one does.
        """
        stop = _LINE_END
        inside = '"},' if _SPREAD.match(self._text, self._at) else ""
        if is_listed and (opening := _FIRST_NAME.match(self._text, self._at)):
            stop = re.compile(rf"\n|, ?{re.escape(opening[0])}")
        while self._seek(stop):
            if self._text[self._at] == ",":
                return
            mark = self.peek()
            if mark and self.column <= column and mark not in inside:
                return
        self.raise_interruption()

    def raise_interruption(self) -> None:
        if self.interruption:
            raise self.interruption

    def _seek(self, pattern: re.Pattern[str]) -> bool:
        """Move to the pattern's next match, or else to the end."""
        while not (found := pattern.search(self._text, self._at)):
            self._move(max(self._at, len(self._text) - _OVERLAP))
            if not self._extend():
                self._move(len(self._text))
                return False
        if found.start() > self._at:
            self._move(found.start())
        return True

    def _decode(self, limit: int) -> tuple[object, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise BadValue("is nested too deeply") from None
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._text) - _LONGEST_TOKEN
                unfinished = near_end or error.msg.startswith("Unterminated")
                if unfinished and len(self._text) - self._at > limit:
                    raise LongValue(
                        f"holds a record over the limit of {limit:,} characters"
                    ) from None
                if not (unfinished and self._extend()):
                    cause = re.sub(r"( starting)? at$", "", error.msg).lower()
                    raise BadValue(f"is not valid JSON: {cause}") from None
            except ValueError:
                raise BadValue("holds a number with too many digits") from None
            else:
                # A number may go on in the next block.
                cut = isinstance(value, int | float) and end > len(self._text) - _LONGEST_TOKEN
                if not (cut and self._extend()):
                    return value, end

    def _move(self, end: int) -> None:
        last_break = self._text.rfind("\n", self._at, end)
        if last_break < 0:
            self.column += end - self._at
        else:
            self.line += self._text.count("\n", self._at, end)
            self.column = end - last_break - 1
        self._at = end

    def _extend(self) -> bool:
        """At least double what lies ahead, so that a long value is decoded in linear time."""
        pieces = [self._text[self._at :]]
        missing = len(pieces[0]) + 1
        try:
            for block in self._blocks:
                pieces.append(block)
                if (missing := missing - len(block)) <= 0:
                    break
        except (DocumentError, OSError) as error:
            self.interruption = error
        if len(pieces) > 1:
            self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1
