"""The application, put together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from producer.server import api, dashboard, metrics
from producer.server.access import Access, Gate
from producer.server.context import Site
from producer.server.errors import explain_errors


def create_app(site: Site, access: Access) -> FastAPI:
    app = FastAPI(
        title="gistmill",
        summary="Short summaries of long documents, in which every sentence cites its source.",
        version=version("gistmill"),
        docs_url=None,  # FastAPI's pages load their scripts from other hosts
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    # This only tells the spec. The gate checks the token, before any body is read.
    bearer = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    app.include_router(api.router, dependencies=bearer)
    app.include_router(metrics.router)
    app.include_router(dashboard.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("producer.pages", "static")]))
    app.add_middleware(Gate, access)
    explain_errors(app)
    return app
