"""An article's text, apart from the feed or page that it came in."""

from typing import Self

from pydantic import BaseModel

from gistmill.document import Note
from gistmill.language.words import clean, count_words, one_line
from gistmill.outline import Block, Kind, Outline
from gistmill.readers import Content

TEASER = "teaser_only"


class Article(BaseModel):
    title: str = ""
    blocks: list[tuple[int, str]] = []
    """A heading with its level, or a paragraph with 0."""
    notes: list[Note] = []

    @classmethod
    def of(cls, title: str, outline: Outline) -> Self:
        blocks = [
            (max(block.level, 1) if block.kind is Kind.HEADING else 0, one_line(clean(block.text)))
            for block in outline.blocks
            if block.kind is not Kind.ASIDE
        ]
        return cls(title=title, blocks=[block for block in blocks if block[1]], notes=outline.notes)

    @property
    def paragraphs(self) -> list[str]:
        return [text for level, text in self.blocks if not level]

    @property
    def words(self) -> int:
        return sum(map(count_words, self.paragraphs))

    @property
    def is_teaser(self) -> bool:
        return any(note.code == TEASER for note in self.notes)

    def as_teaser(self, reason: str) -> Self:
        what = "teaser" if self.paragraphs else "headline"
        note = Note(TEASER, f"Only the feed's {what} was summarized: {reason}.")
        return self.model_copy(update={"notes": [note]})

    def content(self) -> Content:
        return Content("article", self.model_dump_json().encode())


def read_article(data: bytes) -> Outline:
    """One without words, such as a photograph or a score, is told by its headline."""
    article = Article.model_validate_json(data)
    has_words = any(map(str.isalpha, "".join(article.paragraphs)))
    blocks = [
        Block(text, Kind.HEADING, level) if level else Block(text)
        for level, text in (article.blocks if has_words else [(0, article.title)])
    ]
    return Outline(blocks, article.title or None, notes=article.notes)
