import os
import re
import signal

import pytest
from sqlalchemy import select

import gistmill
from db import tables
from db.payloads import unpack_document
from db.queries import count_items
from gistmill import DocumentError
from gistmill.inputs import file_entries
from tests.texts import ARABIC, NEWS, minutes
from workers.embedded import EmbeddedRunner
from workers.isolation import Isolation


def work(store, run):
    size = sum(dict(count_items(store, run.id)).values())
    with Isolation() as isolation, EmbeddedRunner(store, run, size, isolation) as runner:
        return [result for batch in runner.results() for result in batch]


def test_both_stages_give_what_the_library_gives(store, submit, stub):
    stub()
    texts = [NEWS, ARABIC, "Too short.", *(minutes(40, seed) for seed in range(20))]
    results = work(store, submit(texts)[0])
    expected = gistmill.Summarizer().summarize_many(texts)
    assert [result.sentences for result in results] == [result.sentences for result in expected]
    with store.read() as connection:
        assert not connection.execute(select(tables.plans)).all()
        assert not connection.execute(select(tables.originals)).all()
        stored = connection.scalars(select(tables.documents.c.body).filter_by(job_id=1)).one()
    assert unpack_document(stored).text == NEWS


@pytest.mark.parametrize(
    ("error", "code"), [(ValueError, "internal_error"), (MemoryError, "out_of_memory")]
)
def test_a_document_that_breaks_the_model_fails_alone(store, submit, stub, error, code):
    def answer(text):
        if "item 7-" in text:
            raise error
        return text

    stub(answer)
    results = work(store, submit([minutes(40, seed) for seed in range(16)])[0])
    assert {r.id: r.error.code for r in results if r.error} == {"doc-7": code}


def test_a_file_that_changes_while_waiting_is_not_answered_wrongly(store, submit, tmp_path):
    (file := tmp_path / "a.txt").write_text("The dam held.")
    run, _ = submit(file_entries(file))
    file.write_text("The dam broke.")
    assert work(store, run)[0].error.code == "changed"


def test_a_waiting_job_follows_its_file_to_a_new_place(store, submit, tmp_path):
    (file := tmp_path / "a.txt").write_text("The dam held.")
    submit(file_entries(file))
    run, _ = submit(file_entries(file.rename(tmp_path / "b.txt")))
    assert work(store, run)[0].summary == "The dam held."


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ((signal.raise_signal, signal.SIGSEGV), "crashed"),
        ((re.match, "(a+)+b", "a" * 99), "timed_out"),  # it never lets go of the interpreter
        ((int, "ten"), "internal_error"),
    ],
)
def test_a_parser_that_crashes_hangs_or_raises_costs_one_call(call, code):
    with Isolation() as isolation:
        with pytest.raises(DocumentError) as failure:
            isolation.call(*call, seconds=2 if code == "timed_out" else 60)
        assert failure.value.code == code
        assert isolation.call(print, "noise", seconds=60) is None


def test_a_process_killed_from_outside_costs_nothing():
    with Isolation() as isolation:
        first = isolation.call(os.getpid, seconds=60)
        os.kill(first, signal.SIGKILL)
        assert isolation.call(os.getpid, seconds=60) != first
