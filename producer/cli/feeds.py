"""Commands for feeds, schedules and digests."""

from typer import Typer

app = Typer()
