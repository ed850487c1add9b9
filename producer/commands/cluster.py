"""gistmill cluster"""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gistmill.errors import SetupError
from producer.services import running_services, saved_password
from producer.terminal import say

_GISTMILL = [sys.executable, "-P", "-c", "from producer.cli import main; main()"]


def cluster(folder: Path, flower_port: int) -> None:
    """Runs until Ctrl-C. The database stays in the folder for the next time."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as exits:
        try:
            exits.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise SetupError(f"a cluster is already running in {folder}") from None
        postgres, redis = exits.enter_context(running_services(folder))
        settings = {
            "GISTMILL_DATABASE_URL": postgres.url(),
            "GISTMILL_BROKER_URL": redis.url(),
            "GISTMILL_FLOWER_PASSWORD": saved_password(folder / "flower-password"),
        }
        file = folder / "env"
        file.touch(mode=0o600)
        file.write_text("".join(f"export {name}={value}\n" for name, value in settings.items()))
        say(f"To use this cluster from another shell: source {file}")

        for command in (["flower", f"--port={flower_port}"], ["worker"]):
            process = subprocess.Popen([*_GISTMILL, *command], env=os.environ | settings)
            exits.callback(process.wait)
            exits.callback(process.terminate)
        if process.wait():
            raise SetupError("the worker stopped")
