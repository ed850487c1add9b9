"""The command line: names and exit codes. Each command imports its work only when it is run."""

import os
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from gistmill.errors import GistmillError, OutputClosed
from producer import arguments as the

if TYPE_CHECKING:
    from gistmill.inputs import Columns
    from gistmill.options import Options

EXIT_FAILED_DOCUMENTS = 1
EXIT_USAGE = 2
EXIT_OUTPUT_CLOSED = 141  # as for a program that SIGPIPE ends

app = typer.Typer(
    help="Short summaries of long documents, in which every sentence cites its source.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Train a model on reference summaries.", no_args_is_help=True)
app.add_typer(train, name="train")


@app.command()
def summarize(
    context: Context,
    inputs: the.Inputs,
    output: the.OutputFile = None,
    format: the.Format = None,
    words: the.Words = None,
    sentences: the.Sentences = None,
    ratio: the.Ratio = None,
    mode: the.Mode = None,
    extractor: the.Extractor = None,
    model: the.Model = None,
    checker: the.Checker = None,
    language: the.Language = None,
    priority: the.Priority = None,
    id_column: the.IdColumn = None,
    title_column: the.TitleColumn = None,
    text_column: the.TextColumn = None,
) -> None:
    """Summarize documents. Run it again to carry on after an interruption."""
    from workers.isolation import Isolation

    with nullcontext() if os.environ.get("GISTMILL_BROKER_URL") else Isolation() as isolation:
        from producer.commands.summarize import summarize

        columns, options = _columns(context), _options(context)
        _finish(summarize(inputs, columns, options, priority, output, format, isolation))


@app.command()
def submit(
    context: Context,
    inputs: the.Inputs,
    words: the.Words = None,
    sentences: the.Sentences = None,
    ratio: the.Ratio = None,
    mode: the.Mode = None,
    extractor: the.Extractor = None,
    model: the.Model = None,
    checker: the.Checker = None,
    language: the.Language = None,
    priority: the.Priority = None,
    id_column: the.IdColumn = None,
    title_column: the.TitleColumn = None,
    text_column: the.TextColumn = None,
) -> None:
    """Queue documents for the workers, and print the run's number."""
    from producer.commands.summarize import submit

    submit(inputs, _columns(context), _options(context), priority or 0)


@app.command()
def inspect(
    context: Context,
    inputs: the.Inputs,
    output: the.OutputFile = None,
    format: Annotated[
        the.TreeFormat | None,
        Option(case_sensitive=False, help="Default: a tree on a terminal, else jsonl."),
    ] = None,
    language: the.Language = None,
    id_column: the.IdColumn = None,
    title_column: the.TitleColumn = None,
    text_column: the.TextColumn = None,
) -> None:
    """Show the sections, sentences and chunks of documents."""
    from producer.commands.inspect import inspect

    as_tree = format == "tree" if format else output is None and os.isatty(1)
    _finish(inspect(inputs, _columns(context), _options(context).language, output, as_tree=as_tree))


@app.command()
def status(
    run: the.AnyRun = None,
    format: the.ReportFormat = the.TextOrJson.TEXT,
    watch: Annotated[bool, Option("--watch", help="Repeat until nothing is left to do.")] = False,
) -> None:
    """Count documents by their state, and list the workers."""
    from producer.commands.status import status

    status(run, as_json=format == "json", watch=watch)


@app.command()
def export(
    run: the.AnyRun = None, output: the.OutputFile = None, format: the.Format = None
) -> None:
    """Write stored results, in the order in which they were submitted."""
    from producer.commands.export import export

    _finish(export(run, output, format))


@app.command()
def search(
    words: Annotated[list[str], Argument(metavar="WORD...", help="In English or Arabic.")],
    run: the.RunFilter = None,
    limit: Annotated[int, Option(min=1, max=100_000)] = 20,
    output: the.OutputFile = None,
    format: the.Format = None,
) -> None:
    """Find results whose title or summary has all of the words."""
    from producer.commands.export import search

    search(" ".join(words), run, limit, output, format)


@app.command()
def retry(run: the.AnyRun = None) -> None:
    """Try failed documents again, and a named run's cancelled ones."""
    from producer.commands.control import retry

    _finish(retry(run))


@app.command()
def cancel(run: the.OneRun) -> None:
    """Cancel a run's unfinished documents."""
    from producer.commands.control import cancel

    cancel(run)


@app.command()
def pause(run: the.AnyRun = None) -> None:
    """Keep workers from taking more of a run."""
    from producer.commands.control import pause

    pause(run)


@app.command()
def resume(run: the.AnyRun = None) -> None:
    """Go on with a run that was paused, interrupted or left by an upgrade."""
    from producer.commands.control import resume

    _finish(resume(run))


@app.command()
def purge(
    run: Annotated[int | None, Argument(min=1, max=2**62, help="A run's number.")] = None,
    older_than: Annotated[
        str | None, Option(metavar="AGE", help="All finished runs older than this, such as 30d.")
    ] = None,
) -> None:
    """Delete runs, with their results and stored text."""
    from producer.commands.control import purge

    purge(run, older_than)


@app.command()
def worker(
    stage: Annotated[the.StageName | None, Option(help="Default: both.")] = None,
    processes: Annotated[
        int | None, Option(min=1, help="For the chunk stage. Default: one a core.")
    ] = None,
    log_format: the.ReportFormat = the.TextOrJson.TEXT,
) -> None:
    """Work on queued documents until stopped."""
    from producer.commands.worker import worker

    worker(stage, processes, log_format)


@app.command()
def flower(address: str = "127.0.0.1", port: the.Port = 5555) -> None:
    """Watch the Celery workers in a browser, behind a login."""
    from producer.commands.worker import flower

    flower(address, port)


@app.command()
def cluster(
    folder: Annotated[Path, Argument(file_okay=False, help="Holds its database and passwords.")],
    flower_port: the.Port = 5555,
) -> None:
    """Run Postgres, Redis, workers and Flower as local processes."""
    from producer.commands.cluster import cluster

    cluster(folder, flower_port)


@app.command()
def doctor(
    own_worker: Annotated[
        the.StageName | None, Option(help="Check only that this host's worker of a stage is alive.")
    ] = None,
) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    from producer.commands.doctor import doctor

    raise typer.Exit(0 if doctor(own_worker) else EXIT_USAGE)


@train.command("extractor")
def train_extractor(
    context: Context,
    corpora: Annotated[
        list[Path], Argument(metavar="CORPUS...", help="Records with a text and a summary.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The folder to give to --extractor.")
    ],
    title_column: the.TitleColumn = None,
    text_column: the.TextColumn = None,
) -> None:
    """Train the extractor that chooses sentences."""
    from producer.commands.train import train_extractor

    train_extractor(corpora, _columns(context), output)


def _options(context: Context) -> "Options":
    from gistmill.options import Options

    given = {name: context.params.get(name) for name in Options.model_fields}
    return Options.of(**{name: value for name, value in given.items() if value is not None})


def _columns(context: Context) -> "Columns":
    from gistmill.inputs import Columns

    return Columns(*(context.params.get(f"{name}_column") for name in ("id", "title", "text")))


def _finish(failures: int) -> None:
    raise typer.Exit(EXIT_FAILED_DOCUMENTS if failures else 0)


def main() -> None:
    code: int | str | None = 0
    try:
        app()
    except SystemExit as ending:
        code = ending.code
    except OutputClosed:
        code = EXIT_OUTPUT_CLOSED
    except (GistmillError, OSError) as error:
        from producer.terminal import say

        say(f"Error: {error}")
        code = EXIT_USAGE
    if isinstance(code, int) and threading.active_count() > 1:
        # Python's orderly exit aborts if a thread is inside torch, and all is committed by now.
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
