"""One record's fields as an entry."""

from collections.abc import Sequence

from gistmill.errors import DocumentError
from gistmill.inputs.columns import Columns, Layout, find_layout
from gistmill.inputs.entry import Entry
from gistmill.language.words import clean, one_line
from gistmill.readers import Content
from gistmill.readers.record import Record, RecordSection

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


def record_entry(source: str, line: int, values: Sequence[object], layout: Layout) -> Entry:
    record_id = _label(_at(values, layout.id)) or f"{source}:{line}"
    try:
        text, sections = _body(_at(values, layout.text), _at(values, layout.sections))
    except DocumentError as error:
        fault = DocumentError(error.code, f"line {line} {error.message}")
        return Entry(record_id, source, fault, line=line)
    record = Record(
        title=_label(_at(values, layout.title)),
        lang=_label(_at(values, layout.lang)),
        text=text,
        sections=sections,
    )
    content = Content("record", record.model_dump_json().encode())
    reference, domain = _reference(_at(values, layout.summary)), _label(_at(values, layout.domain))
    return Entry(record_id, source, content, line=line, reference=reference, domain=domain or None)


def bad_record(source: str, line: int, cause: str, code: str = "bad_record") -> Entry:
    return Entry(f"{source}:{line}", source, DocumentError(code, f"line {line} {cause}"), line=line)


def no_records() -> DocumentError:
    return DocumentError("empty", "it holds no records")


def _at(values: Sequence[object], position: int | None) -> object:
    return values[position] if position is not None and position < len(values) else None


def _label(value: object) -> str:
    if not isinstance(value, str | int | float):
        return ""
    label = str(value)
    return label.strip() if label.isprintable() else one_line(clean(label))


def _body(text: object, parts: object) -> tuple[str, list[RecordSection]]:
    if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
        sections = list(map(_section, parts))
        if any(section.text.strip() for section in sections):
            return "", sections
    elif parts and not text:
        raise DocumentError("bad_record", "has sections that are not a list of {heading, text}")
    prose = _prose(text)
    if not prose or prose.isspace():
        raise DocumentError("empty", "has no text")
    return prose, []


def _section(part: dict[str, object]) -> RecordSection:
    layout, values = find_layout(tuple(part), Columns()), list(part.values())
    return RecordSection(
        heading=_label(_at(values, layout.title)), text=_prose(_at(values, layout.text))
    )


def _prose(value: object) -> str:
    if isinstance(value, str):
        return _storable(value)
    if isinstance(value, list) and all(isinstance(paragraph, str) for paragraph in value):
        return _storable("\n\n".join(value))
    if value is None:
        return ""
    raise DocumentError("bad_record", "has a text that is not a string")


def _reference(value: object) -> str | None:
    try:
        summary = _prose(value)
    except DocumentError:  # summarizing never reads it, so it must not fail the record
        return None
    return summary if summary.strip() else None


def _storable(text: str) -> str:
    # Looking at the bytes is many times quicker than cleaning, which few records need.
    try:
        data = text.encode()
        if len(data.translate(None, _CONTROLS)) == len(data):
            return text
    except UnicodeEncodeError:
        pass
    return clean(text)
