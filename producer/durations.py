"""Lengths of time as people say and type them."""

import re

from producer.terminal import plural

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def duration(seconds: float) -> str:
    """In the largest unit of which there are two or so, since "1 hour" hides half an hour."""
    for unit in ("day", "hour", "minute"):
        size = _SECONDS[unit[0]]
        if seconds >= 1.5 * size or seconds == size:
            return plural(round(seconds / size), unit)
    return f"{seconds:.1f} seconds" if 0.05 < seconds < 0.95 else plural(round(seconds), "second")


def parse_duration(text: str) -> float | None:
    """Seconds, from a number and s, m, h, d or w. A number alone is days."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw]?)", text.lower())
    return float(match[1]) * _SECONDS[match[2] or "d"] if match else None
