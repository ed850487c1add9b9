"""gistmill status"""

import json
import time

from db.queries import Counts, count_failures, count_items, latest_runs
from gistmill.language.words import one_line
from producer.storage import open_store

_RUNS_SHOWN = 10


def status(run_id: int | None, *, as_json: bool) -> None:
    with open_store() as store:
        counts, failures = count_items(store, run_id), count_failures(store, run_id)
        if as_json:
            print(json.dumps({**counts.model_dump(), "failures": failures}))
            return
        print(f"{f'Run {run_id}' if run_id else 'All runs'}: {_in_words(counts)}")
        for code, count in failures.most_common():
            print(f"  {count:,} failed: {code}")
        for run in [] if run_id else latest_runs(store, _RUNS_SHOWN):
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.created_at))
            print(
                f"Run {run.id}, {when}, from {one_line(run.first_source or '?')}: {_in_words(run)}"
            )


def _in_words(counts: Counts) -> str:
    numbers = ((state, getattr(counts, state)) for state in Counts.model_fields)
    return ", ".join(f"{count:,} {state}" for state, count in numbers if count) or "no documents"
