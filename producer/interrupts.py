"""Ctrl-C, which lands anywhere: a lock or a serializer may turn it into an error of its own."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_presses: list[object] = []


def watch_for_interrupts() -> None:
    def interrupt(number: int, _: object) -> None:
        _presses.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)


@contextmanager
def interrupts_unmasked() -> Iterator[None]:
    try:
        yield
    except Exception:
        if _presses:
            raise KeyboardInterrupt from None
        raise
