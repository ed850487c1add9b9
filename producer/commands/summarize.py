"""gistmill summarize"""

import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from db.queries import count_items
from db.submitting import accept, create_run
from gistmill.inputs import Columns
from gistmill.options import Options, Recipe
from producer.formats import choose_format
from producer.storage import open_store
from producer.streams import ResultStream, documents_in, open_output
from producer.terminal import ProgressBar, plural, say
from workers.embedded import EmbeddedRunner
from workers.isolation import Isolation


def summarize(
    inputs: list[str],
    columns: Columns,
    options: Options,
    output: Path | None,
    format: str | None,
    isolation: Isolation,
) -> int:
    """Returns how many documents failed."""
    started = time.monotonic()
    recipe = Recipe.pin(options)
    entries = documents_in(inputs, columns, output)
    with open_store() as store:
        run, size = create_run(store, recipe), 0
        with ProgressBar("Finding documents") as bar:
            for size in accept(store, run, entries):
                bar.update(partial(int, size))
        before = count_items(store, run.id)
        try:
            with open_output(output) as out:
                results = ResultStream(out, choose_format(format, output))
                with (
                    ProgressBar("Summarizing", size, size - before.unfinished) as bar,
                    EmbeddedRunner(store, run, size, isolation) as runner,
                ):
                    for batch in runner.results():
                        with bar.hidden() if batch and out.isatty() else nullcontext():
                            results.write(batch)
                        bar.update(lambda: size - count_items(store, run.id).unfinished)
        except KeyboardInterrupt:
            left = plural(count_items(store, run.id).unfinished, "document")
            say(f"Interrupted with {left} left. The same command carries on from here.")
            raise
    reused = f" ({before.done:,} from earlier runs)" if before.done else ""
    say(
        f"Run {run.id}: {size - results.failures:,} done{reused}, {results.failures:,} failed, "
        f"in {time.monotonic() - started:.1f} s."
    )
    return results.failures
