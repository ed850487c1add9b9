"""The peer: a plain Celery chain, one task for each stage and document, doing gistmill's work.

    celery_chain_peer.py worker
    celery_chain_peer.py submit RECORDS

The first task reads and ranks the document and stores its text; the second stores the result.
It has no leases, metrics or search index.
"""

import json
import os
import sys
from functools import cache
from pathlib import Path

import psycopg2
from celery import Celery, chain

from db.payloads import Original
from gistmill.options import Mode, Options
from workers.stages import chunk_stage

OPTIONS = Options(mode=Mode.EXTRACTIVE, extractor="lead")

app = Celery("peer", broker=os.environ["GISTMILL_BROKER_URL"])
app.conf.update(task_ignore_result=True, task_acks_late=True)


@cache
def cursor() -> psycopg2.extensions.cursor:
    connection = psycopg2.connect(os.environ["GISTMILL_DATABASE_URL"])
    connection.autocommit = True
    return connection.cursor()


@app.task(name="chunk")
def chunk(number: int, record: str) -> str:
    output = chunk_stage(Original("record", b"", record.encode()), OPTIONS, OPTIONS.extractor)
    cursor().execute("INSERT INTO peer_document VALUES (%s, %s)", (number, output.document))
    return output.body


@app.task(name="finish")
def finish(result: str, number: int) -> None:
    cursor().execute("INSERT INTO peer_result VALUES (%s, %s)", (number, result))


if __name__ == "__main__":
    if sys.argv[1] == "worker":
        app.worker_main(["--quiet", "worker", "--without-mingle", "--without-gossip"])
    else:
        for line in Path(sys.argv[2]).read_text().splitlines():
            number = hash(json.loads(line)["text"])
            chain(chunk.s(number, line), finish.s(number)).delay()
