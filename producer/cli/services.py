"""Commands that run and check the workers."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option, Typer

from producer.cli import arguments as the
from producer.cli.exits import EXIT_USAGE

app = Typer()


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
    port: the.Port = 8000,
    flower_port: the.Port = 5555,
) -> None:
    """Run Postgres, Redis, workers, the scheduler, the dashboard and Flower as local processes."""
    from producer.commands.cluster import cluster

    cluster(folder, port, flower_port)


@app.command()
def doctor(
    own_worker: Annotated[
        the.StageName | None, Option(help="Check only that this host's worker of a stage is alive.")
    ] = None,
) -> None:
    """Check the set-up, and say how to mend what is wrong."""
    from producer.commands.doctor import doctor

    raise typer.Exit(0 if doctor(own_worker) else EXIT_USAGE)
