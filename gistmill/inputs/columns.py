"""Which column of a record holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from gistmill.errors import DocumentError
from gistmill.language.words import clean, fold

_MAX_LISTED = 30
_PADDING = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. None stands for the customary names."""

    id: str | None = None
    title: str | None = None
    text: str | None = None
    summary: str | None = None
    domain: str | None = None
    spare_text: str = field(default="", kw_only=True)
    """A further name for the text, where no column has a customary one."""
    needs_summary: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Layout:
    """Positions among a record's columns."""

    id: int | None
    title: int | None
    text: int | None
    sections: int | None
    lang: int | None
    summary: int | None
    domain: int | None
    rival_texts: tuple[int, ...]
    """The columns with an equal claim to be the text, if there are several."""

    @property
    def has_text(self) -> bool:
        return self.text is not None or self.sections is not None

    @property
    def known_columns(self) -> int:
        positions = (self.id, self.title, self.text, self.sections, self.lang, self.summary)
        return len(self.rival_texts) + sum(position is not None for position in positions)


def _key(name: str) -> str:
    return _PADDING.sub("", fold(name))


def _ranks(*ranks: str) -> list[set[str]]:
    return [set(map(_key, rank.split())) for rank in ranks]


# A name in an earlier rank wins over those in later ones.
_ID = _ranks(
    "id", "doc_id document_id article_id paper_id record_id uid uuid guid معرف المعرف رقم الرقم"
)
_TITLE = _ranks("title عنوان العنوان", "headline heading subject عنوان_المقال عنوان_الخبر")
_TEXT = _ranks(
    "text نص النص",
    "full_text body_text article_text document_text content_text plain_text main_text "
    "article_body النص_الكامل نص_المقال نص_الخبر",
    "body content contents محتوى المحتوى متن المتن",
    "article document story report transcript مقال المقال مقالة المقالة خبر الخبر",
)
_SECTIONS = _ranks("sections")
_LANG = _ranks("lang", "language لغة اللغة")
_SUMMARY = _ranks("summary ملخص الملخص", "highlights", "reference_summary abstract خلاصة الخلاصة")
_DOMAIN = _ranks("domain مجال المجال")


@lru_cache(maxsize=256)
def find_layout(names: tuple[str, ...], columns: Columns) -> Layout:
    keys = [_key(name[:200]) for name in names]

    def matches(ranks: list[set[str]], chosen: str | None = None) -> list[int]:
        if chosen is not None:
            if chosen in names:
                return [names.index(chosen)]
            ranks = [{_key(chosen)} - {""}]
        found = ([at for at, key in enumerate(keys) if key in rank] for rank in ranks)
        return next(filter(None, found), [])

    def first(ranks: list[set[str]], chosen: str | None = None) -> int | None:
        return min(matches(ranks, chosen), default=None)

    texts = matches(_TEXT + _ranks(columns.spare_text), columns.text)
    return Layout(
        id=first(_ID, columns.id),
        title=first(_TITLE, columns.title),
        text=texts[0] if len(texts) == 1 else None,
        sections=None if columns.text else first(_SECTIONS),
        lang=first(_LANG),
        summary=first(_SUMMARY, columns.summary),
        domain=first(_DOMAIN, columns.domain),
        rival_texts=tuple(texts) if len(texts) > 1 else (),
    )


def column_error(names: tuple[str, ...], columns: Columns) -> DocumentError | None:
    """Why records with these columns cannot be read as asked, if they cannot."""
    layout = find_layout(names, columns)
    if layout.rival_texts and not layout.has_text:
        rivals = _listed([names[at] for at in layout.rival_texts])
        option, cause = "text", f"the text could be in any of {rivals}"
    elif not layout.has_text:
        option = "text"
        cause = f'no column is named "{columns.text}"' if columns.text else "no column holds text"
    elif columns.id and layout.id is None:
        option, cause = "id", f'no column is named "{columns.id}"'
    elif columns.title and layout.title is None:
        option, cause = "title", f'no column is named "{columns.title}"'
    elif columns.domain and layout.domain is None:
        option, cause = "domain", f'no column is named "{columns.domain}"'
    elif columns.needs_summary and layout.summary is None:
        option, name = "summary", columns.summary
        cause = f'no column is named "{name}"' if name else "no column holds a reference summary"
    elif columns.needs_summary and layout.summary == layout.text:
        option, cause = "summary", "the text and its summary cannot be the same column"
    else:
        return None
    message = f"{cause}; the columns are {_listed(names)}; choose one with --{option}-column"
    return DocumentError("missing_column", clean(message))


def _listed(names: Sequence[str]) -> str:
    shown = [f'"{" ".join(name.split())[:40]}"' for name in names if name.strip()]
    return ", ".join(shown[:_MAX_LISTED] + ["..."] * (len(shown) > _MAX_LISTED)) or "unnamed"
