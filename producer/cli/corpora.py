"""The arguments of commands that read corpora with reference summaries."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from producer.cli.groups import Command, columns_of, group, with_columns

if TYPE_CHECKING:
    from gistmill.inputs import Columns

Corpora = Annotated[
    list[Path],
    Argument(metavar="CORPUS...", help="Records with a text and a summary, or a prepared folder."),
]
_with_reference_columns = group(
    summary_column=Annotated[
        str | None, Option(metavar="NAME", help="The records' reference summary column.")
    ],
    domain_column=Annotated[
        str | None, Option(metavar="NAME", help="The records' column for their kind of text.")
    ],
)


def with_corpus_columns(command: Command) -> Command:
    return _with_reference_columns(with_columns(command))


def corpus_columns_of(context: Context) -> "Columns":
    given = context.params
    return replace(
        columns_of(context), summary=given.get("summary_column"), domain=given.get("domain_column")
    )
