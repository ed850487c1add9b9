"""The command that serves the dashboard and the API."""

from typing import Annotated

from typer import Context, Option, Typer

from producer.cli import arguments as the
from producer.cli.groups import options_of, with_options

app = Typer()


@app.command()
@with_options
def serve(
    context: Context,
    address: Annotated[
        str, Option("--address", "--host", help="Any but loopback needs GISTMILL_TOKEN.")
    ] = "127.0.0.1",
    port: the.Port = 8000,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that clients reach it by.")
    ] = None,
    max_upload: Annotated[int, Option(min=1, metavar="MB", help="For one request.")] = 512,
    log_format: the.ReportFormat = the.TextOrJson.TEXT,
) -> None:
    """Serve the dashboard and the HTTP API. Summary options set the defaults for requests."""
    from producer.commands.serve import serve

    serve(address, port, allow_host or [], max_upload, options_of(context), log_format)
