"""Celery on Redis, which carries only wake-ups. One may be lost or doubled at no cost."""

import time
from collections.abc import Iterable

from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError

from db.tables import Stage
from gistmill.fingerprints import code_version

_TIMEOUT_SECONDS = 2
_PAUSE_SECONDS = 5  # after a failure, so that a frozen Redis slows nothing much


def task_name(stage: Stage) -> str:
    return f"gistmill.{stage}"


def queue_name(stage: Stage) -> str:
    """Each version has its own, so that during an upgrade no worker takes another's wake-ups."""
    return f"gistmill.{stage}.{code_version()}"


def celery_app(url: str, **transport: object) -> Celery:
    """Acknowledging early, with no retries or results: leases in the database do those jobs."""
    app = Celery("gistmill", broker=url, set_as_current=False)
    timeouts = {"socket_timeout": 5, "socket_connect_timeout": 5, "socket_keepalive": True}
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_send_task_events=True,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=timeouts | transport,
    )
    return app


class Waker:
    def __init__(self, url: str) -> None:
        timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _TIMEOUT_SECONDS)
        self._app = celery_app(url, max_retries=0, **timeouts)
        self._redis = Redis.from_url(url, retry=None, **timeouts)
        self._paused_until = 0.0
        self.trouble: str | None = None

    def wake(self, stages: Iterable[Stage]) -> None:
        """Send a wake-up to each queue that is empty. A failure only sets `trouble`.

        A worker that finds work sends the next, so one wake-up reaches every idle worker.
        """
        if time.monotonic() < self._paused_until:
            return
        try:
            self._redis.ping()
            for stage in stages:
                if not self._redis.llen(queue_name(stage)):
                    self._app.send_task(task_name(stage), queue=queue_name(stage))
            self.trouble = None
        except (RedisError, KombuError, OSError) as error:
            self.trouble = f"Redis does not answer: {error}"
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
