"""Calling functions in other processes, so that a parser's crash or hang costs one document.

These are plain subprocesses, since `multiprocessing` is not allowed inside a Celery worker and
its pools cannot say which call killed a process.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any, Self, TypeVar

from gistmill.errors import DocumentError, GistmillError, unexpected

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_THREAD_LIMIT"), "1")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Stopped(Exception):
    """The call was cut short by a shutdown, which is no fault of its document."""


class _Process:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # -P keeps the user's folder, which may hold a db.py, off the import path.
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def exchange(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()

    def close_pipes(self) -> None:
        with suppress(OSError), self._process:
            pass


class Isolation:
    """Starts a process for each thread that calls at the same time, and reuses them."""

    def __init__(self) -> None:
        self._idle: LifoQueue[_Process] = LifoQueue()
        self._all: set[_Process] = set()
        self._lock = threading.Lock()
        self._is_closed = False
        self._idle.put(self._start())  # it imports what it needs while the caller does the same

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        """Raises DocumentError if the call hangs, raises, or kills two processes in a row."""
        for _ in range(2):  # the first death may have come from outside
            process, started = self._take(), time.monotonic()
            try:
                answer: T | GistmillError = process.exchange((function, arguments, seconds))
            except (EOFError, OSError, pickle.UnpicklingError):
                process.end()
                process.close_pipes()
                with self._lock:
                    self._all.discard(process)
                if time.monotonic() - started >= seconds:
                    message = (
                        f"reading it took over {seconds:.0f} s; GISTMILL_READ_SECONDS allows more"
                    )
                    raise DocumentError("timed_out", message) from None
            else:
                self._idle.put(process)
                if isinstance(answer, GistmillError):
                    raise answer
                return answer
        if self._is_closed:
            raise Stopped
        raise DocumentError("crashed", "reading it crashed the parser, or used up the memory")

    def close(self) -> None:
        """Ends every process. Calls under way raise Stopped."""
        with self._lock:
            self._is_closed = True
            for process in self._all:
                process.end()
        while not self._idle.empty():
            self._idle.get().close_pipes()

    def _take(self) -> _Process:
        try:
            return self._idle.get_nowait()
        except Empty:
            return self._start()

    def _start(self) -> _Process:
        with self._lock:
            if self._is_closed:
                raise Stopped
            self._all.add(process := _Process())
            return process


def serve() -> None:
    """Answer calls until the parent closes the pipe or dies."""
    import workers.stages  # noqa: F401  (loaded ahead, while the parent is still starting)

    answers = os.fdopen(os.dup(1), "wb")
    # Parsers print, and what they print may quote the document.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
            # This watchdog needs no interpreter lock, so it also ends a hang in native code.
            faulthandler.dump_traceback_later(seconds, exit=True)
            try:
                answer = function(*arguments)
            except GistmillError as error:
                answer = error
            except Exception as error:
                answer = unexpected(error)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(answer, answers)
            answers.flush()
