"""Figures for charts, which a template draws as SVG."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from db.activity import History
from producer.durations import duration
from producer.terminal import plural

_ROUND_SECONDS = (1, 2, 4, 10, 30, 60, 240, 600, 1200, 3600, 4 * 3600, 12 * 3600)
_DAY = 86_400


class Point(NamedTuple):
    height: float
    """Of the chart's, which is 100."""
    failed_height: float
    words: str


@dataclass(frozen=True)
class Chart:
    points: list[Point | None]
    """One for each period; None where nothing happened."""
    ticks: list[str]
    """From the top down."""


def throughput(history: History) -> Chart:
    """In documents a minute."""
    rates = [60 * rate for rate in history.rates()]
    top = _round_up(max(rates))
    points = [
        Point(
            100 * rate / top,
            100 * rate / top * each.failed / each.ended,
            f"{when}: {each.done:,} done, {each.failed:,} failed",
        )
        if each.ended
        else None
        for each, rate, when in zip(history.periods, rates, _times(history), strict=True)
    ]
    return Chart(points, _ticks(top, "{:,.10g}".format))


def latency(history: History) -> Chart:
    peak = max(each.mean_latency or 0 for each in history.periods)
    top = next(
        (top for top in _ROUND_SECONDS if top >= peak), 2 * _DAY * math.ceil(peak / 2 / _DAY)
    )
    points = [
        Point(
            100 * mean / top, 0, f"{when}: {duration(mean)}, over {plural(each.done, 'document')}"
        )
        if (mean := each.mean_latency) is not None
        else None
        for each, when in zip(history.periods, _times(history), strict=True)
    ]
    return Chart(points, _ticks(top, _short))


def _times(history: History) -> list[str]:
    steps = range(len(history.periods) - 1, 0, -1)
    return [*(f"{duration(step * history.step)} ago" for step in steps), "Now"]


def _ticks(top: float, label: Callable[[float], str]) -> list[str]:
    return [label(top), label(top / 2), "0"]


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value or 1))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * power >= value)


def _short(seconds: float) -> str:
    units = ("d", _DAY), ("h", 3600), ("min", 60)
    unit, size = next((each for each in units if seconds >= each[1]), ("s", 1))
    return f"{seconds / size:g} {unit}"
