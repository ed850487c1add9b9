"""Records in JSON: one a line, one alone, a list of them, or an object that holds them."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from gistmill.errors import DocumentError
from gistmill.inputs.columns import Columns, column_error, find_layout
from gistmill.inputs.entry import Entry
from gistmill.inputs.json_cursor import BadValue, Cursor, LongValue
from gistmill.inputs.records import bad_record, no_records, record_entry
from gistmill.limits import MEGABYTE

_PREVIEW_CHARACTERS = 4 * MEGABYTE
_RECORDS_TO_FIND_COLUMNS = 200
_MAX_PLAIN_VALUES = 1_000_000
_MAX_HOLDER_DEPTH = 4
_NOT_AN_OBJECT = 'is not a JSON object such as {"id": "1", "text": "..."}'

_Fields = dict[str, object]


class _Item(NamedTuple):
    line: int
    value: object
    """What was decoded, or a BadValue."""


def json_entries(blocks: Iterator[str], source: str, columns: Columns) -> Iterator[Entry]:
    cursor = Cursor(blocks)
    items = _items(cursor, columns)
    opening, fits = _until(
        items, lambda value: isinstance(value, dict) and not column_error(tuple(value), columns)
    )
    if not fits:
        raise cursor.interruption or _file_error(opening, columns)
    for line, value in chain(opening, items):
        if not isinstance(value, dict):
            fault = _fault(value)
            yield bad_record(source, line, str(fault), fault.code)
            continue
        layout = find_layout(tuple(value), columns)
        if layout.rival_texts and not layout.has_text:
            yield bad_record(source, line, f"is unclear: {column_error(tuple(value), columns)}")
        else:
            yield record_entry(source, line, list(value.values()), layout)
    cursor.raise_interruption()


def _until(items: Iterator[_Item], test: Callable[[object], bool]) -> tuple[list[_Item], bool]:
    """The items up to the first that passes, and whether one did."""
    opening = []
    for item in islice(items, _RECORDS_TO_FIND_COLUMNS):
        opening.append(item)
        if test(item.value):
            return opening, True
    return opening, False


def _file_error(opening: list[_Item], columns: Columns) -> DocumentError:
    """Where no record can be read, the file fails once."""
    for _, value in opening:
        if isinstance(value, dict) and (error := column_error(tuple(value), columns)):
            return error
    if not opening:
        return no_records()
    line, fault = opening[0].line, _fault(opening[0].value)
    code = "malformed" if fault.code == BadValue.code else fault.code
    return DocumentError(code, f"line {line} {fault}, and no sound record follows")


def _fault(value: object) -> BadValue:
    return value if isinstance(value, BadValue) else BadValue(_NOT_AN_OBJECT)


def _items(cursor: Cursor, columns: Columns) -> Iterator[_Item]:
    is_one_value = cursor.peek() and not cursor.is_line_by_line()
    if is_one_value and cursor.peek() == "[":
        yield from _list(cursor)
    elif is_one_value and cursor.peek() == "{" and _may_hold_records(cursor, columns):
        yield from _holder(cursor, columns)
    while cursor.peek():
        if cursor.is_at_list_of_objects():
            yield from _list(cursor)
        else:
            yield _item(cursor, is_listed=False)
        cursor.take(",")


def _item(cursor: Cursor, *, is_listed: bool) -> _Item:
    line, column = cursor.line, cursor.column
    try:
        if not is_listed and cursor.peek() != "{":
            raise BadValue(_NOT_AN_OBJECT)
        value = cursor.value()
    except BadValue as error:
        cursor.skip_value(column, is_listed=is_listed)
        value = error.with_traceback(None)
    return _Item(line, value)


def _list(cursor: Cursor) -> Iterator[_Item]:
    cursor.take("[")
    item = None
    while not cursor.take("]"):
        if not cursor.peek():
            cursor.raise_interruption()
            if not (item and isinstance(item.value, BadValue)):
                yield _Item(cursor.line, BadValue("is not valid JSON: the list is cut short"))
            return
        yield (item := _item(cursor, is_listed=True))
        cursor.take(",")


def _is_record(value: object, columns: Columns) -> bool:
    if not isinstance(value, dict):
        return False
    layout = find_layout(tuple(value), columns)
    if layout.text is not None and layout.sections is None:
        text = list(value.values())[layout.text]
        return not isinstance(text[0] if isinstance(text, list) and text else text, dict)
    return layout.has_text or bool(layout.rival_texts)


def _may_hold_records(cursor: Cursor, columns: Columns) -> bool:
    try:
        value, is_last = cursor.preview(_PREVIEW_CHARACTERS)
    except BadValue:
        return True
    return is_last and (not _is_record(value, columns) or bool(_rows(value, columns)))


def _rows(value: object, columns: Columns) -> list[_Fields]:
    """The rows of a table that was saved column by column, as data frames are."""
    if not isinstance(value, dict) or (layout := find_layout(tuple(value), columns)).text is None:
        return []
    cells = [dict(enumerate(c)) if isinstance(c, list) else c for c in value.values()]
    texts = cells[layout.text]
    if not isinstance(texts, dict) or any(
        not isinstance(column, dict) or column.keys() != texts.keys() for column in cells
    ):
        return []
    # Alone, a list is one text's paragraphs, and only numbered rows make a table.
    if len(cells) == 1 and not all(isinstance(row, str) and row.isdigit() for row in texts):
        return []
    return [{name: c[row] for name, c in zip(value, cells, strict=True)} for row in texts]


def _holder(cursor: Cursor, columns: Columns) -> Iterator[_Item]:
    """The records inside an object. One that has none is itself the record."""
    line, column = cursor.line, cursor.column
    fields: _Fields = {}
    others: list[_Item] = []
    last = None
    try:
        for last in _held(cursor, columns, fields, others, depth=1):
            yield last
    except BadValue as error:
        if cursor.column > column or not cursor.peek():
            cursor.skip_value(column, is_listed=False)
        if not (last and isinstance(last.value, BadValue)):
            yield _Item(cursor.line if last else line, error)
        return
    is_hollow = [] in fields.values() and not any(isinstance(v, str) for v in fields.values())
    if last or (is_hollow and not others and not _is_record(fields, columns)):
        return
    if rows := _rows(fields, columns):
        yield from (_Item(line, row) for row in rows)
    else:
        # The first object of a list shows the user which columns there are to choose from.
        yield others[0] if others and not _is_record(fields, columns) else _Item(line, fields)


def _held(
    cursor: Cursor, columns: Columns, fields: _Fields, others: list[_Item], depth: int
) -> Iterator[_Item]:
    """Yield an object's records, and sort the rest into its `fields` and `others`."""
    cursor.take("{")
    is_record = False
    while not cursor.take("}"):
        name = cursor.name()
        named = find_layout((name,), columns)
        may_hold = not is_record and named.sections is None and depth <= _MAX_HOLDER_DEPTH
        if may_hold and cursor.peek() == "{":
            line = cursor.line
            inner: _Fields = {}
            yield from _held(cursor, columns, inner, others, depth + 1)
            if _is_record(inner, columns):
                has_id = find_layout(tuple(inner), columns).id is not None
                yield _Item(line, inner if has_id else {"id": name, **inner})
            else:
                fields[name] = inner
        elif may_hold and cursor.peek() == "[":
            items = _list(cursor)
            opening, has_records = _until(items, lambda value: _is_record(value, columns))
            if has_records:
                yield from chain(opening, items)
            else:
                fields[name] = _plain_values(chain(opening, items), others)
        else:
            fields[name] = value = cursor.value()
            is_record = is_record or _is_record({name: value}, columns)
        cursor.take(",")


def _plain_values(items: Iterator[_Item], others: list[_Item]) -> list[object]:
    values: list[object] = []
    for item in items:
        if isinstance(item.value, BadValue):
            raise item.value
        if len(values) == _MAX_PLAIN_VALUES:
            raise LongValue(
                f"holds a list of over {_MAX_PLAIN_VALUES:,} values that are not records"
            )
        if not isinstance(item.value, dict):
            values.append(item.value)
        elif not others:
            others.append(item)
    return values
