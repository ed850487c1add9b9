"""/healthz and /metrics. All figures come from the store, so every server gives the same."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from sqlalchemy.exc import DBAPIError

from db import activity, fleet
from db.digests import pending_deliveries
from db.feeds import list_feeds
from db.monitoring_tables import LATENCY_BOUNDS
from db.queries import count_backlog, count_items
from db.schedules import list_schedules
from db.store import Store
from db.tables import Stage
from producer.health import next_in_line, troubles
from producer.server.context import TheSite
from producer.server.errors import Problem, Refusal

router = APIRouter()


@router.get("/healthz", responses={503: {"model": Problem}})
async def health(site: TheSite) -> dict[str, str]:
    """Whether the server can use its store. It needs no token, and so says no more."""
    try:
        # Not on the routes' threads, which may all be waiting for a database that is down.
        if await asyncio.to_thread(site.store.is_current):
            return {"status": "ok"}
        raise Refusal(503, "outdated", "a newer gistmill has upgraded the store")
    except DBAPIError:
        raise Refusal(503, "store_unavailable", "the store does not answer") from None


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: TheSite) -> Response:
    """For Prometheus."""
    return Response(
        generate_latest(_StoreCollector(site.store)), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )


class _StoreCollector(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        yield from _queue(self._store)
        yield from _work(activity.all_time(self._store))
        yield from _feeds(self._store)


def _queue(store: Store) -> Iterator[Metric]:
    counts, members = count_items(store, None), fleet.live_members(store)
    states = counts.model_dump(exclude={"failures"})
    waits = {
        stage: max((due.waited for due in heads), default=0)
        for stage, heads in next_in_line(store, None).items()
    }
    alive = {stage: sum(member.stage == stage for member in members) for stage in Stage}
    yield _gauge("documents", "Stored documents.", "state", states)
    yield _gauge("failed_documents", "Failed, and not retried.", "code", counts.failures)
    yield _gauge("backlog_documents", "Unfinished.", "stage", count_backlog(store, counts))
    yield _gauge("next_wait_seconds", "How long the next in line has waited.", "stage", waits)
    yield _gauge("workers", "Workers that are alive.", "stage", alive)
    yield GaugeMetricFamily(
        "gistmill_troubles", "Reasons why documents are stuck.", len(troubles(store, None))
    )


def _work(work: activity.Activity) -> Iterator[Metric]:
    ended = CounterMetricFamily("gistmill_jobs_ended", "Jobs that ended.", labels=["status"])
    ended.add_metric(["done"], work.done)
    ended.add_metric(["failed"], work.failed)
    yield ended
    buckets = [
        *zip(map(str, map(float, LATENCY_BOUNDS)), work.within, strict=True),
        ("+Inf", work.done),
    ]
    yield HistogramMetricFamily(
        "gistmill_job_latency_seconds", "From accepted to done.", buckets, work.latency_seconds
    )
    yield CounterMetricFamily(
        "gistmill_sentences_written", "Sentences that a model wrote.", work.sentences_written
    )
    yield CounterMetricFamily(
        "gistmill_sentences_replaced", "Those that failed the check.", work.sentences_replaced
    )


def _feeds(store: Store) -> Iterator[Metric]:
    health = Counter({"new": 0, "ok": 0, "failing": 0})
    health.update(feed.health for feed in list_feeds(store))
    yield _gauge("feeds", "Feeds, by how their last poll went.", "health", health)
    late = max([0, *(time.time() - schedule.slot for schedule in list_schedules(store))])
    yield GaugeMetricFamily("gistmill_schedule_late_seconds", "The most overdue one.", late)
    pending = len(pending_deliveries(store))
    yield GaugeMetricFamily("gistmill_pending_deliveries", "Digests not yet delivered.", pending)


def _gauge(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> Metric:
    gauge = GaugeMetricFamily(f"gistmill_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], value)
    return gauge
