"""A digest, as it is stored and as every format shows it."""

from pydantic import BaseModel

from gistmill.document import Note
from gistmill.results import Citation, Sentence


class Source(BaseModel):
    """One of a story's articles."""

    entry: int
    title: str
    link: str | None
    feed: str
    published_at: float | None
    is_update: bool
    notes: list[Note]


class StoryCitation(Citation):
    article: int
    """Counted from 1 in the story's articles."""


class StorySentence(Sentence):
    citations: list[StoryCitation]  # type: ignore[assignment]

    @property
    def articles(self) -> list[int]:
        return sorted({citation.article for citation in self.citations})


class Story(BaseModel):
    title: str
    language: str
    outlets: int
    summary: str
    sentences: list[StorySentence]
    articles: list[Source]
    error: str | None = None
    """Why it has no summary."""


class FailedFeed(BaseModel):
    title: str
    url: str
    error: str


class Digest(BaseModel):
    key: str
    """A UUID, from which feed readers and mail clients know it again."""
    title: str
    created_at: float
    stories: list[Story]
    failed_feeds: list[FailedFeed]

    @property
    def entries(self) -> list[int]:
        return [source.entry for story in self.stories for source in story.articles]
