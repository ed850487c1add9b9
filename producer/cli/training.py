"""Commands that train models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from producer.cli.groups import columns_of, with_columns

app = Typer()
train = Typer(help="Train a model on reference summaries.", no_args_is_help=True)
app.add_typer(train, name="train")


@train.command("extractor")
@with_columns
def train_extractor(
    context: Context,
    corpora: Annotated[
        list[Path], Argument(metavar="CORPUS...", help="Records with a text and a summary.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", file_okay=False, help="The folder to give to --extractor.")
    ],
) -> None:
    """Train the extractor that chooses sentences."""
    from producer.commands.train import train_extractor

    train_extractor(corpora, columns_of(context), output)
