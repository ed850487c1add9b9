"""Commands that prepare corpora and score summaries."""

from typer import Typer

app = Typer()
