import numpy as np
import pytest

import gistmill
from gistmill.readers.text import text_outline
from gistmill.structure import build_document
from tests.texts import ARABIC, NEWS, minutes


@pytest.fixture(scope="module")
def book():
    return build_document(text_outline("\n\n".join(minutes(300, seed) for seed in range(10))))


def tenths_cited(result, book):
    return {10 * s.citations[0].start // len(book.text) for s in result.sentences}


@pytest.mark.parametrize("words", [15, 60, 61, 300, 2000])
def test_a_book_gets_the_length_asked_for(book, words):
    length = gistmill.summarize(book, mode="extractive", words=words).metrics.summary_words
    assert words - 13 <= length <= words


@pytest.mark.parametrize("length", [{}, {"words": 2000}, {"sentences": 30}])
@pytest.mark.parametrize("mode", ["extractive", "abstractive"])
def test_a_books_summary_draws_on_all_of_it(book, stub, mode, length):
    stub()
    result = gistmill.summarize(book, mode=mode, checker="none", **length)
    assert result.method.mode == mode
    assert tenths_cited(result, book) == set(range(10))


@pytest.mark.parametrize("text", [NEWS, ARABIC], ids=["en", "ar"])
def test_no_length_is_exceeded_or_left_empty(text):
    for words in np.geomspace(15, 2000, 12).astype(int).tolist():
        summary = gistmill.summarize(text, mode="extractive", words=words).summary
        assert 0 < len(summary.split()) <= words
