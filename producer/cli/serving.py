"""The command that serves the dashboard and the API."""

from typer import Typer

app = Typer()
