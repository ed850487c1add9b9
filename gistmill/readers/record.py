"""One record of a JSON, JSON Lines or CSV file."""

from dataclasses import replace

from pydantic import BaseModel

from gistmill.outline import Block, Kind, Outline
from gistmill.readers.text import text_blocks, text_outline


class RecordSection(BaseModel):
    heading: str = ""
    text: str = ""


class Record(BaseModel):
    """What shapes a record's summary. Its id and its reference summary do not, so are not here."""

    title: str = ""
    lang: str = ""
    text: str = ""
    sections: list[RecordSection] = []

    def outline(self) -> Outline:
        if self.sections:
            outline = Outline([block for part in self.sections for block in _blocks(part)])
        else:
            outline = text_outline(self.text)
        return replace(
            outline, title=self.title.strip() or outline.title, language=self.lang.strip()
        )


def read_record(data: bytes) -> Outline:
    return Record.model_validate_json(data).outline()


def _blocks(section: RecordSection) -> list[Block]:
    body = [replace(block, level=block.level + 1) for block in text_blocks(section.text + "\n\n")]
    return [Block(section.heading, Kind.HEADING), *body] if section.heading.strip() else body
