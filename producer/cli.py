"""The command line: names, options and exit codes."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gistmill.errors import GistmillError

EXIT_FAILED_DOCUMENTS = 1
EXIT_USAGE = 2

app = typer.Typer(
    help="Short summaries of long documents, in which every sentence cites its source.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(
    help="Train a model on documents with reference summaries.", no_args_is_help=True
)
app.add_typer(train, name="train")


class ResultFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSONL = "jsonl"
    CSV = "csv"


class TreeFormat(StrEnum):
    TREE = "tree"
    JSONL = "jsonl"


class StatusFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders, archives, URLs, or - for standard input."),
]
RunId = Annotated[int | None, Argument(min=1, max=2**62, help="A run's number. Default: all runs.")]
OutputFile = Annotated[
    Path | None,
    Option("--output", "-o", dir_okay=False, help="Write here, not to standard output."),
]
Format = Annotated[
    ResultFormat | None,
    Option(case_sensitive=False, help="Default: by the output file's extension, else text."),
]
Language = Annotated[
    str | None, Option(metavar="CODE", help="Such as en or ar. Default: detected.")
]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The records' id column.")]
TitleColumn = Annotated[str | None, Option(metavar="NAME", help="The records' title column.")]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="The records' text column.")]


@app.command()
def summarize(
    inputs: Inputs,
    output: OutputFile = None,
    format: Format = None,
    words: Annotated[int | None, Option(help="At most this many words.")] = None,
    sentences: Annotated[int | None, Option(help="This many sentences.")] = None,
    ratio: Annotated[float | None, Option(help="This share of the document, such as 0.1.")] = None,
    mode: Annotated[
        str | None,
        Option(
            metavar="abstractive|extractive", help="extractive only quotes, and needs no model."
        ),
    ] = None,
    extractor: Annotated[
        str | None, Option(metavar="NAME|DIR", help="learned (default), lead, or a trained folder.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Default: facebook/bart-large-cnn.")
    ] = None,
    checker: Annotated[
        str | None, Option(metavar="NAME|none", help="lexical (default) checks generated wording.")
    ] = None,
    language: Language = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Summarize documents. Run it again to carry on after an interruption."""
    from workers.isolation import Isolation

    with Isolation() as isolation:
        from gistmill.inputs import Columns
        from gistmill.options import Options
        from producer.commands.summarize import summarize

        chosen = {
            "words": words,
            "sentences": sentences,
            "ratio": ratio,
            "mode": mode and mode.lower(),
            "extractor": extractor,
            "model": model,
            "checker": checker,
            "language": language,
        }
        options = Options.of(**{name: value for name, value in chosen.items() if value is not None})
        columns = Columns(id_column, title_column, text_column)
        failures = summarize(inputs, columns, options, output, format, isolation)
    _finish(failures)


@app.command()
def inspect(
    inputs: Inputs,
    output: OutputFile = None,
    format: Annotated[
        TreeFormat | None,
        Option(case_sensitive=False, help="Default: a tree on a terminal, else jsonl."),
    ] = None,
    language: Language = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Show the sections, sentences and chunks that are found in documents."""
    from gistmill.inputs import Columns
    from producer.commands.inspect import inspect

    as_tree = format is TreeFormat.TREE if format else output is None and sys.stdout.isatty()
    columns = Columns(id_column, title_column, text_column)
    _finish(inspect(inputs, columns, language, output, as_tree=as_tree))


@app.command()
def status(
    run: RunId = None,
    format: Annotated[StatusFormat, Option(case_sensitive=False)] = StatusFormat.TEXT,
) -> None:
    """Count documents by their state."""
    from producer.commands.status import status

    status(run, as_json=format is StatusFormat.JSON)


@app.command()
def export(run: RunId = None, output: OutputFile = None, format: Format = None) -> None:
    """Write stored results, in the order in which they were submitted."""
    from producer.commands.export import export

    _finish(export(run, output, format))


@train.command("extractor")
def train_extractor(
    corpora: Annotated[
        list[Path], Argument(metavar="CORPUS...", help="Records with a text and a summary.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The folder to give to --extractor.")
    ],
    title_column: TitleColumn = None,
    text_column: TextColumn = None,
) -> None:
    """Train the extractor that chooses sentences."""
    from gistmill.inputs import Columns
    from producer.commands.train import train_extractor

    train_extractor(corpora, Columns(None, title_column, text_column), output)


def _finish(failures: int) -> None:
    raise typer.Exit(EXIT_FAILED_DOCUMENTS if failures else 0)


def main() -> None:
    try:
        app()
    except (GistmillError, OSError) as error:
        from producer.terminal import say

        say(f"Error: {error}")
        sys.exit(EXIT_USAGE)
