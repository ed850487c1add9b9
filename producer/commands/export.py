"""gistmill export"""

from pathlib import Path

from db.queries import count_items, finished_results
from producer.formats import choose_format
from producer.storage import open_store
from producer.streams import ResultStream, open_output
from producer.terminal import plural, say


def export(run_id: int | None, output: Path | None, format: str | None) -> int:
    """Returns how many documents had failed."""
    with open_store() as store:
        unfinished = count_items(store, run_id).unfinished
        with open_output(output) as out:
            results = ResultStream(out, choose_format(format, output))
            results.write(finished_results(store, run_id))
    if unfinished:
        say(f"Left out {plural(unfinished, 'unfinished document')}.")
    return results.failures
