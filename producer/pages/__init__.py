"""HTML, for `--format html` and the dashboard alike. Templates escape all that they are given."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from producer.durations import duration
from producer.pages import reading
from producer.terminal import plural

templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(plural=plural, duration=duration, number="{:,}".format)
templates.globals.update(blocks=reading.blocks, direction=reading.direction)
