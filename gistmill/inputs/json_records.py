"""Records in JSON: one a line, one alone, a list of them, or an object that holds the list."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from gistmill.errors import DocumentError
from gistmill.inputs.columns import Columns, column_error, find_layout
from gistmill.inputs.entry import Entry
from gistmill.inputs.json_cursor import BadValue, Cursor
from gistmill.inputs.records import bad_record, no_records, record_entry
from gistmill.limits import MEGABYTE

_PREVIEW_CHARACTERS = 4 * MEGABYTE
_RECORDS_TO_FIND_COLUMNS = 200
_MAX_HOLDER_DEPTH = 4


class _Item(NamedTuple):
    line: int
    value: object
    """What was decoded, or a BadValue."""


def json_entries(blocks: Iterator[str], source: str, columns: Columns) -> Iterator[Entry]:
    cursor = Cursor(blocks)
    items = _items(cursor, columns)
    opening = _opening(items, columns)
    for line, value in chain(opening, items):
        if isinstance(value, BadValue):
            yield bad_record(source, line, str(value), value.code)
        elif not isinstance(value, dict):
            yield bad_record(source, line, 'is not an object such as {"id": ..., "text": ...}')
        else:
            layout = find_layout(tuple(value), columns)
            if layout.rival_texts and not layout.has_text:
                yield bad_record(source, line, f"is unclear: {column_error(tuple(value), columns)}")
            else:
                yield record_entry(source, line, list(value.values()), layout)
    if cursor.interruption:
        raise cursor.interruption
    if not opening:
        raise no_records()


def _opening(items: Iterator[_Item], columns: Columns) -> list[_Item]:
    """The items up to the first with the right columns. If none has them, the file fails once."""
    opening: list[_Item] = []
    error = None
    for item in islice(items, _RECORDS_TO_FIND_COLUMNS):
        opening.append(item)
        if isinstance(item.value, dict):
            if not (fault := column_error(tuple(item.value), columns)):
                return opening
            error = error or fault
    if error is None and len(opening) > 1:
        error = DocumentError(
            "malformed", 'it holds no JSON objects; write each record as {"id": ..., "text": ...}'
        )
    if error:
        raise error
    return opening


def _items(cursor: Cursor, columns: Columns) -> Iterator[_Item]:
    if cursor.peek() == "{" and _may_hold_records(cursor, columns):
        yield from _holder(cursor, columns)
    elif cursor.take("["):
        yield from _list(cursor)
    while cursor.peek():
        yield _item(cursor)
        cursor.take(",")


def _item(cursor: Cursor) -> _Item:
    line, column = cursor.line, cursor.column
    try:
        opens = cursor.peek() in "{["
        value = cursor.value()
        if not opens and cursor.peek() not in ",]" and cursor.line == line:
            raise BadValue("is not valid JSON: expecting an object")
    except BadValue as error:
        cursor.skip_value(column)
        value = error.with_traceback(None)
    return _Item(line, value)


def _list(cursor: Cursor) -> Iterator[_Item]:
    item = None
    while not cursor.take("]"):
        if not cursor.peek():
            if not (item and isinstance(item.value, BadValue)):
                yield _Item(cursor.line, BadValue("is not valid JSON: the list is cut short"))
            return
        yield (item := _item(cursor))
        cursor.take(",")


def _is_record(value: object, columns: Columns) -> bool:
    if not isinstance(value, dict):
        return False
    layout, values = find_layout(tuple(value), columns), list(value.values())
    if layout.text is not None and layout.sections is None:
        return not _has_objects(values[layout.text])
    return layout.has_text or bool(layout.rival_texts)


def _has_objects(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def _may_hold_records(cursor: Cursor, columns: Columns) -> bool:
    try:
        value, is_last = cursor.preview(_PREVIEW_CHARACTERS)
    except BadValue:
        return True
    return is_last and not _is_record(value, columns)


def _holder(cursor: Cursor, columns: Columns) -> Iterator[_Item]:
    """The records in an object's lists. An object that has none is itself the record."""
    line, column = cursor.line, cursor.column
    fields: dict[str, object] = {}
    others: list[_Item] = []
    holds_records = False
    try:
        for item in _held(cursor, columns, fields, others, depth=1):
            holds_records = True
            yield item
    except BadValue as error:
        if cursor.peek() or not holds_records:
            yield _Item(cursor.line if holds_records else line, error)
        if cursor.column > column:
            cursor.skip_value(column)
        return
    if not holds_records:
        # The first object of a list shows the user which columns there are to choose from.
        yield others[0] if others and not _is_record(fields, columns) else _Item(line, fields)


def _held(
    cursor: Cursor, columns: Columns, fields: dict[str, object], others: list[_Item], depth: int
) -> Iterator[_Item]:
    """Yield listed records, and sort the rest into the object's `fields` and `others`."""
    cursor.take("{")
    while not cursor.take("}"):
        if cursor.peek() != '"':
            raise BadValue("is not valid JSON: expecting a name in double quotes")
        name = str(cursor.value())
        if not cursor.take(":"):
            raise BadValue("is not valid JSON: expecting ':' delimiter")
        is_sections = find_layout((name,), Columns()).sections is not None
        if cursor.peek() == "{" and depth < _MAX_HOLDER_DEPTH:
            inner: dict[str, object] = {}
            fields[name] = inner
            yield from _held(cursor, columns, inner, others, depth + 1)
        elif not is_sections and not _is_record(fields, columns) and cursor.take("["):
            items = _list(cursor)
            opening = list(islice(items, _RECORDS_TO_FIND_COLUMNS))
            if any(_is_record(item.value, columns) for item in opening):
                yield from chain(opening, items)
            else:
                others += [item for item in opening[:1] if isinstance(item.value, dict)]
                rest = (item.value for item in chain(opening, items))
                fields[name] = [value for value in rest if isinstance(value, str)]
        else:
            fields[name] = cursor.value()
        cursor.take(",")
