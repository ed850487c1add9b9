"""What routes are given: the server's parts, and the parameters that several share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated
from weakref import WeakValueDictionary

from anyio import CapacityLimiter
from fastapi import Depends, Path, Query, Request

from db.payloads import StoredResult
from db.queries import Place
from db.store import Store
from db.tables import Stage
from gistmill.options import Options
from producer.server.intake import Intake

_MAX_NUMBER = 2**53
_SUBMITTING_THREADS = 16


@dataclass
class Site:
    store: Store
    defaults: Options
    wake: Callable[..., None]
    """Tells the workers of these stages that there is work."""
    flower_url: str | None = None
    # Threads of their own, so that slow downloads never hold up the pages.
    submitting: CapacityLimiter = field(
        default_factory=lambda: CapacityLimiter(_SUBMITTING_THREADS)
    )
    # One, so that those who wait do not crowd out the work that they wait for.
    polling: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))
    key_locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def __post_init__(self) -> None:
        self.intake = Intake(self.store, self.defaults, self.wake)

    def wake_all(self) -> None:
        self.wake(*Stage)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _place(
    cursor: Annotated[str | None, Query(pattern="^[0-9]{1,15}-[0-9]{1,15}$")] = None,
) -> Place | None:
    return Place(*map(int, cursor.split("-"))) if cursor else None


def paged(found: list[StoredResult], limit: int) -> tuple[list[StoredResult], str | None]:
    """From one result more than the limit: the page, and the cursor of the next."""
    page = found[:limit]
    return page, f"{page[-1].run}-{page[-1].position}" if len(found) > limit else None


TheSite = Annotated[Site, Depends(_site)]
After = Annotated[Place | None, Depends(_place)]
RunId = Annotated[int, Path(ge=1, le=_MAX_NUMBER)]
Position = Annotated[int, Path(ge=0, le=_MAX_NUMBER)]
RunFilter = Annotated[int | None, Query(ge=1, le=_MAX_NUMBER, description="Only this run.")]
Cursor = Annotated[str | None, Query(pattern="^[0-9]{1,15}$", description="A page's `next`.")]
Words = Annotated[str, Query(max_length=500, description="In English or Arabic, in any form.")]
Code = Annotated[str, Path(pattern="^[a-z0-9_]{1,64}$")]
